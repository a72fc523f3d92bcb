# A greeting or a signature says nothing of the class, but a few of its words match some class by chance. So a text's
# weight is moved towards the sentences whose words and word pairs have kept to a few classes.

cdef inline float focus_of(const ExampleTerms* terms, Py_ssize_t i, float n_classes) noexcept nogil:
    """Return the share of a term's examples that came with a class which had it already, less its share of classes."""
    cdef float size = terms.sizes[i], zero = 0, one = 1
    return max(one - size / (terms.labels[i] + one) - size / (n_classes + one), zero) if size > zero else zero


cdef inline float multiply_values(ExampleTerms* terms, Py_ssize_t start, Py_ssize_t end, float factor) noexcept nogil:
    """Multiply the values of a range of entries, and return their squared length before."""
    cdef float* value
    cdef float squares = 0
    for i in range(start, end):
        value = terms.values + terms.term_of_entry[i]
        squares += value[0] * value[0]
        value[0] *= factor
    return squares


cdef Py_ssize_t weigh_text(
    const Example* example, ExampleTerms* terms, Py_ssize_t first, float n_classes
) noexcept nogil:
    """Scale each sentence of the text at that entry by its mean focus, keep the text's length, and return its end."""
    cdef const Entry* entries = example.entries
    cdef Py_ssize_t start, end = first
    cdef float focus, mass, weight, squares, before = 1e-30, after = 1e-30
    cdef bint is_last = False
    while end < example.n and not is_last:
        start, focus, mass = end, tuning.PRIOR_FOCUS * tuning.PRIOR_FOCUS_WORDS, tuning.PRIOR_FOCUS_WORDS
        while end < example.n:
            if end > start and (entries[end].word < 0 if is_last else has_flag(entries + end, STARTS_SENTENCE)):
                break
            is_last |= has_flag(entries + end, ENDS_TEXT)
            if entries[end].word < 0:  # A 4-gram would count its word again.
                weight = 1 if is_word(entries + end) else tuning.PAIR_FOCUS_WEIGHT
                focus += weight * focus_of(terms, terms.term_of_entry[end], n_classes)
                mass += weight
            end += 1
        focus /= mass
        squares = multiply_values(terms, start, end, focus)
        before += squares
        after += squares * focus * focus
    multiply_values(terms, first, end, sqrtf(before / after))
    return end


cdef inline void weigh_sentences(const Example* example, ExampleTerms* terms, float n_classes) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i < example.n:
        i = weigh_text(example, terms, i, n_classes) if has_flag(example.entries + i, STARTS_SENTENCE) else i + 1
