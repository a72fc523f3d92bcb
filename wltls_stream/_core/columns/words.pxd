# Finding the words of folded text.

from libc.stdint cimport uint32_t, uint64_t

from .folding cimport CODE_MASK, DIGIT, LETTER, MARK, SPACE, SYMBOL, Role, role_of


cdef struct Word:  # Or a whole run of a script that has no spaces.
    Py_ssize_t start
    Py_ssize_t end
    Py_ssize_t n_digits
    Role role


cdef inline bint is_in_word(uint32_t character) noexcept nogil:
    return LETTER <= role_of(character) <= DIGIT


cdef inline bint is_serial(const Word* word) noexcept nogil:
    return word.n_digits >= 3


cdef inline bint next_word(const uint32_t* text, Py_ssize_t end, Word* word) noexcept nogil:
    """Find the first word after `word.end`. The text must end in a space."""
    cdef Py_ssize_t at = word.end, signs
    while at < end and role_of(text[at]) <= MARK:
        at += 1
    if at == end:
        return False
    word.start, word.n_digits, word.role = at, 0, LETTER if is_in_word(text[at]) else role_of(text[at])
    if word.role == SYMBOL:
        at += 1
    elif word.role != LETTER:
        while role_of(text[at]) == word.role:
            at += 1
    else:
        while is_in_word(text[at]):
            word.n_digits += role_of(text[at]) == DIGIT
            at += 1
        signs = at
        while text[signs] & CODE_MASK == ord("+") or text[signs] & CODE_MASK == ord("#"):
            signs += 1
        if not is_in_word(text[signs]):  # C++ and C#, but not a+b.
            at = signs
    word.end = at
    return True


cdef inline uint64_t hash_on(uint64_t hashed, uint64_t more) noexcept nogil:
    hashed = (hashed + more) * 0x9FB21C651E98DF25ULL
    return hashed ^ hashed >> 29


cdef inline uint64_t hash_of(const uint32_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef uint64_t hashed = 0
    cdef Py_ssize_t at
    for at in range(start, end):
        hashed = hash_on(hashed, text[at])
    return hashed


cdef inline uint64_t hash_of_whole(const uint32_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Spaces count only between other characters, and several as one. Returns 0 if there is nothing else."""
    cdef uint64_t hashed = 0
    cdef Py_ssize_t at
    for at in range(start, end):
        if role_of(text[at]) != SPACE:
            hashed = hash_on(hashed, text[at] | <uint64_t>(role_of(text[at - 1]) == SPACE) << 32)
    return hashed
