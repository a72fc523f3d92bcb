# The features of normalized text: words, pairs of adjacent words, and character 4-grams.

cdef enum TextFeatures:
    WORDS_WITHOUT_DIGITS
    ALL_WORDS
    WORDS_PAIRS_AND_NGRAMS
    WITH_PUNCTUATION  # Marks are features too, and each sentence's first words get 4-grams.


cdef inline void add_character_ngrams(
    Accumulator* accumulator, const uint32_t* text, const Word* word, int32_t word_entry, Py_ssize_t max_ngrams
) noexcept nogil:
    """Add the 4-grams of "<word>", which still match after a typo or with another ending."""
    cdef uint64_t first = ord("<"), last, hashed
    accumulator.origin.last_start, accumulator.origin.first_end = word.start, word.end
    for at in range(word.start, min(word.end - 1, word.start + max_ngrams)):
        last = text[at + 2] if at + 2 < word.end else ord(">")
        accumulator.origin.start, accumulator.origin.end = at - 1, at + 3
        hashed = extend_hash(extend_hash(0, first << 32 | text[at]), last << 32 | text[at + 1])
        add_feature(accumulator, NGRAM, hashed, tuning.NGRAM_MASS, word_entry)
        first = text[at]


cdef inline void add_unspaced_run(Accumulator* accumulator, const uint32_t* text, const Word* run) noexcept nogil:
    """Add overlapping pieces as the words of a script without spaces: 1 and 2 syllables, or 2 and 3 letters."""
    cdef Py_ssize_t at, size, shortest = min(1 if run.role == SYLLABLE else 2, run.end - run.start)
    for size in range(shortest, shortest + 2):
        for at in range(run.start, run.end - size + 1):
            accumulator.origin.start, accumulator.origin.end = at, at + size
            add_feature(accumulator, WORD, hash_word(text, at, at + size), 1)


cdef Py_ssize_t add_text(Accumulator* accumulator, Span span, TextFeatures wanted) noexcept nogil:
    """Add a text's features, and return its number of words. Two characters of an unspaced script count as one."""
    cdef Word previous, word = Word(start=span.start, end=span.start, n_digits=0, role=LETTER)
    cdef uint64_t hashed, previous_hash = 0
    cdef Py_ssize_t n_words = 0, last_ngram_word = tuning.MAX_NGRAM_WORDS
    cdef Span gap = span
    cdef Sentences sentences
    cdef bint has_word, is_late, reads_gaps = wanted == WITH_PUNCTUATION
    previous.start = previous.end = span.start
    previous.n_digits = 0
    sentences.n, sentences.starts[0] = 1, accumulator.example.n
    sentences.line_start, sentences.has_blank_line = 0, False
    while True:
        has_word = next_word(span.text, span.end, &word)
        if reads_gaps:
            gap.end = word.start if has_word else span.end
            if read_gap(accumulator, gap, n_words, has_word, &sentences):
                last_ngram_word = min(n_words + tuning.MAX_NGRAM_WORDS, tuning.LAST_NGRAM_WORD)
            gap.start, reads_gaps = word.end, n_words < tuning.MAX_PAIRED_WORDS
        if not has_word:
            break
        if word.role >= SYLLABLE:
            add_unspaced_run(accumulator, span.text, &word)
            n_words += (word.end - word.start + 1) // 2
            previous_hash = 0
            continue
        if word.n_digits and wanted == WORDS_WITHOUT_DIGITS:
            continue
        hashed = hash_word(span.text, word.start, word.end)
        accumulator.origin.start, accumulator.origin.end = word.start, word.end
        word_entry = add_feature(accumulator, WORD + ID_LIKE * is_id_like_word(&word), hashed, 1)
        n_words += 1
        if wanted < WORDS_PAIRS_AND_NGRAMS:
            continue
        if previous_hash and n_words <= tuning.MAX_PAIRED_WORDS:
            accumulator.origin.start, accumulator.origin.first_end = previous.start, previous.end
            accumulator.origin.last_start = word.start
            pair_type = PAIR + ID_LIKE * (is_id_like_word(&word) or is_id_like_word(&previous))
            pair_hash = extend_hash(extend_hash(0, previous_hash), hashed)
            add_feature(accumulator, pair_type, pair_hash, tuning.PAIR_MASS, IS_PAIR)
        # A word gets no 4-grams if it is very short or at least half digits, since near misses then mean nothing.
        if n_words <= last_ngram_word and word.end - word.start > max(2, 2 * word.n_digits):
            is_late = wanted == WITH_PUNCTUATION and n_words > tuning.LAST_FULL_NGRAM_WORD
            max_ngrams = tuning.MAX_LATE_NGRAMS if is_late else tuning.MAX_NGRAM_LETTERS
            add_character_ngrams(accumulator, span.text, &word, word_entry, max_ngrams)
        previous, previous_hash = word, hashed
    if sentences.n > 1:
        flag_sentence_bounds(accumulator.example.entries, &sentences)
    return n_words


cdef inline void add_whole_value(
    Accumulator* accumulator, Span span, int feature_type, uint64_t hashed, double mass
) noexcept nogil:
    accumulator.origin.start, accumulator.origin.end = span.start, span.end
    add_feature(accumulator, feature_type, hashed, mass)


cdef inline double whole_value_mass(const Accumulator* accumulator) noexcept nogil:
    """Return the mass of a string as a category: a share of its other features' mass, or 1 if it has none."""
    return tuning.WHOLE_VALUE_SHARE * accumulator.mass or 1
