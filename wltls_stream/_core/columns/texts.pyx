from libc.stdint cimport uint64_t

from .folding cimport CODE_MASK, DIGIT, SPACE, SYLLABLE, role_of
from .tally cimport GRAM, INCIDENTAL, PAIR, WORD, count
from .words cimport Word, hash_of, hash_on, is_serial, next_word


cdef enum:
    PAIRED_WORDS = 64
    SPELLED_WORDS = 12  # The 4-grams of later words cost time, and on long texts accuracy too.
    SPELLED_LETTERS = 32
    LONGEST_CODE = 2048
    MOST_CODE_PARTS = 9

cdef double PAIR_MASS = 0.4
cdef double GRAM_MASS = 0.35


cdef inline void count_grams(Tally* tally, const uint32_t* text, const Word* word) noexcept nogil:
    """The 4-grams of <word>, which find it again after a typo or with another ending."""
    cdef Py_ssize_t at
    cdef uint64_t first = ord("<"), last
    tally.origin.last_start, tally.origin.first_end = word.start, word.end
    for at in range(word.start, min(word.end - 1, word.start + SPELLED_LETTERS)):
        last = text[at + 2] if at + 2 < word.end else ord(">")
        tally.origin.start, tally.origin.end = at - 1, at + 3
        count(tally, GRAM, hash_on(hash_on(0, first << 32 | text[at]), last << 32 | text[at + 1]), GRAM_MASS)
        first = text[at]


cdef inline void count_pieces(Tally* tally, const uint32_t* text, const Word* run) noexcept nogil:
    """Short overlapping pieces stand for the words that no space marks."""
    cdef Py_ssize_t at, size, shortest = min(1 if run.role == SYLLABLE else 2, run.end - run.start)
    for size in range(shortest, shortest + 2):
        for at in range(run.start, run.end - size + 1):
            tally.origin.start, tally.origin.end = at, at + size
            count(tally, WORD, hash_of(text, at, at + size), 1)


cdef Py_ssize_t count_text(Tally* tally, Span span, Detail detail) noexcept nogil:
    """Return the number of words, where two characters of a script without spaces count as one."""
    cdef Word word, previous
    cdef uint64_t hashed, previous_hash = 0
    cdef Py_ssize_t n = 0
    cdef int form
    word.end = previous.start = previous.end = span.start
    previous.n_digits = 0
    while next_word(span.text, span.end, &word):
        if word.role >= SYLLABLE:
            count_pieces(tally, span.text, &word)
            n += (word.end - word.start + 1) // 2
            previous_hash = 0
            continue
        if word.n_digits and detail == WORDS_WITHOUT_DIGITS:
            continue
        hashed = hash_of(span.text, word.start, word.end)
        tally.origin.start, tally.origin.end = word.start, word.end
        count(tally, WORD + INCIDENTAL * is_serial(&word), hashed, 1)
        n += 1
        if detail != EVERYTHING:
            continue
        if previous_hash and n <= PAIRED_WORDS:
            tally.origin.start, tally.origin.first_end = previous.start, previous.end
            tally.origin.last_start = word.start
            form = PAIR + INCIDENTAL * (is_serial(&word) or is_serial(&previous))
            count(tally, form, hash_on(hash_on(0, previous_hash), hashed), PAIR_MASS)
        if n <= SPELLED_WORDS and word.end - word.start > max(2, 2 * word.n_digits):
            count_grams(tally, span.text, &word)
        previous, previous_hash = word, hashed
    return n


cdef bint has_serial(Span span) noexcept nogil:
    cdef Word word
    word.end = span.start
    while next_word(span.text, span.end, &word):
        if is_serial(&word):
            return True
    return False


cdef bint is_code(Span span) noexcept nogil:
    """Whether it looks like an id or a timestamp. A text that merely has many digits must not."""
    cdef const uint32_t* text = span.text
    cdef Word word
    cdef Py_ssize_t at, with_digits = 0, without = 0, most_digits = 0, parts = 0
    cdef bint has_time = False
    if span.end - span.start > LONGEST_CODE:
        return False
    for at in range(span.start + 1, span.end - 1):
        parts += role_of(text[at]) != SPACE and role_of(text[at - 1]) == SPACE
        has_time |= text[at] & CODE_MASK == ord(":") and role_of(text[at - 1]) == role_of(text[at + 1]) == DIGIT
        if parts > MOST_CODE_PARTS:
            return False
    word.end = span.start
    while next_word(text, span.end, &word):
        with_digits += word.end - word.start if word.n_digits else 0
        without += 0 if word.n_digits else word.end - word.start
        most_digits = max(most_digits, word.n_digits)
        parts += word.role >= SYLLABLE  # A sentence of these has no space either.
    if parts == 1 or without == 0:
        return with_digits > 0
    return with_digits >= without and (has_time and parts <= 6 or most_digits >= 5 and parts <= 3)
