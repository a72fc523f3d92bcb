# Id-like values, such as order numbers and timestamps. Some come again and predict the class, as a product code does,
# while others would only fill the model. So each column has an id budget: it pays for each new id-like value that it
# turns into a feature, and is rewarded when one comes again.

cdef enum:  # A part is a stretch of a value between spaces.
    MAX_ID_LENGTH = 2048
    MAX_ID_PARTS = 9
    MAX_TIMESTAMP_PARTS = 6
    MAX_LONG_NUMBER_PARTS = 3
    MIN_LONG_NUMBER_DIGITS = 5

cdef double MAX_REFUSED_ID_MASS = 0.25  # For what is left of a value whose words with digits were all refused.


cdef bint has_id_like_word(Span span) noexcept nogil:
    cdef Word word
    word.end = span.start
    while next_word(span.text, span.end, &word):
        if is_id_like_word(&word):
            return True
    return False


cdef bint is_id_like_value(Span span) noexcept nogil:
    """Return whether the string looks like an id or a timestamp, and not merely like a text with many digits."""
    cdef const uint32_t* text = span.text
    cdef Word word
    cdef Py_ssize_t at, length_with_digits = 0, length_without = 0, max_digits = 0, n_parts = 0
    cdef bint has_time = False
    if span.end - span.start > MAX_ID_LENGTH:
        return False
    for at in range(span.start + 1, span.end - 1):
        n_parts += role_of(text[at]) != SPACE and role_of(text[at - 1]) == SPACE
        has_time |= text[at] & CODE_MASK == ord(":") and role_of(text[at - 1]) == role_of(text[at + 1]) == DIGIT
        if n_parts > MAX_ID_PARTS:
            return False
    word.end = span.start
    while next_word(text, span.end, &word):
        length_with_digits += word.end - word.start if word.n_digits else 0
        length_without += 0 if word.n_digits else word.end - word.start
        max_digits = max(max_digits, word.n_digits)
        n_parts += word.role >= SYLLABLE  # A sentence in an unspaced script must not pass for a single part.
    if n_parts == 1 or length_without == 0:
        return length_with_digits > 0
    return length_with_digits >= length_without and (
        has_time and n_parts <= MAX_TIMESTAMP_PARTS
        or max_digits >= MIN_LONG_NUMBER_DIGITS and n_parts <= MAX_LONG_NUMBER_PARTS
    )


cdef inline bint needs_id_budget(const Featuriser* work, const Cell* cell, Span span) noexcept nogil:
    """Return whether the id budget applies. A column is learned in full if it is declared, or is the only one."""
    return work.n_bindings > 1 and work.record.names[cell.name].declared == AUTO and is_id_like_value(span)


cdef inline bint is_known(FeatureCounts counts, uint64_t hashed, double* lowest_count) noexcept nogil:
    """Return whether the model has the feature, and if so lower `lowest_count`, which starts as 0, to its count."""
    cdef double count = counts.count_of(counts.source, hashed)
    if count < 0:
        return False
    lowest_count[0] = min(lowest_count[0], count) if lowest_count[0] else count
    return True


cdef bint admit_id(Featuriser* work, FeatureCounts counts, ColumnBinding* binding, uint64_t hashed) noexcept nogil:
    """Return whether an id-like value becomes a feature. A known one is free, and a new one is charged."""
    if is_known(counts, feature_hash(&work.accumulator, WHOLE_VALUE, hashed), &binding.known_id_count):
        return True
    binding.n_new_ids += binding.id_budget >= 1
    return binding.id_budget >= 1


cdef double add_id_like_value(Featuriser* work, FeatureCounts counts, ColumnBinding* binding, Span span) noexcept nogil:
    """Add the value and its words, as far as they are known or admitted. Return the column's mass."""
    cdef Accumulator* accumulator = &work.accumulator
    cdef uint64_t hashed, whole_hash = hash_whole_value(span.text, span.start, span.end)
    cdef bint is_admitted = admit_id(work, counts, binding, whole_hash)
    cdef Py_ssize_t n_digit_words = 0
    cdef Word word
    if binding.kind != CATEGORY:
        binding.n_words = add_text(accumulator, span, WORDS_WITHOUT_DIGITS)
        word.end = span.start
        while next_word(span.text, span.end, &word):
            if word.n_digits == 0:
                continue
            hashed, word_type = hash_word(span.text, word.start, word.end), WORD + ID_LIKE * is_id_like_word(&word)
            is_old = is_known(counts, feature_hash(accumulator, word_type, hashed), &binding.known_id_word_count)
            if is_old or is_admitted:
                accumulator.origin.start, accumulator.origin.end = word.start, word.end
                add_feature(accumulator, word_type, hashed, 1)
                n_digit_words += 1
    if is_admitted:
        add_whole_value(accumulator, span, WHOLE_VALUE, whole_hash, whole_value_mass(accumulator))
    if is_admitted or n_digit_words:
        return sqrt(max(binding.n_words + n_digit_words, 1))
    return min(accumulator.mass, MAX_REFUSED_ID_MASS)


cdef inline double id_budget_after(const ColumnBinding* binding) noexcept nogil:
    """Return the column's id budget after it has learned the record."""
    # A value is rewarded when it comes a second time. Short numbers recur by chance, so a word must come a third time.
    cdef bint is_rewarded = 0 < binding.known_id_count < 1.5 or 1.5 <= binding.known_id_word_count < 2.5
    cdef double budget = (
        binding.id_budget - binding.n_new_ids + tuning.ID_BUDGET_REFILL + tuning.ID_BUDGET_REWARD * is_rewarded
    )
    return max(-tuning.MAX_ID_BUDGET, min(budget, tuning.MAX_ID_BUDGET))
