# What the gaps between a text's words say: which marks it has, and where its sentences end.

cdef enum:
    MAX_SENTENCES = 16  # Any later ones count as part of the last.

cdef struct Sentences:
    Py_ssize_t n
    Py_ssize_t starts[MAX_SENTENCES + 1]  # Each one's first entry, and then the end of the last one's entries.
    Py_ssize_t line_start  # The number of words before the current line.
    bint has_blank_line  # Two line breaks have come between two words.


cdef inline bint is_one_of(uint32_t character, const char* choices) noexcept nogil:
    while choices[0] and <uint32_t>choices[0] != character & CODE_MASK:
        choices += 1
    return choices[0] != 0


cdef void add_marks(Accumulator* accumulator, Span gap) noexcept nogil:
    cdef Word marks
    marks.end = gap.start
    while next_marks(gap.text, gap.end, &marks):
        accumulator.origin.start, accumulator.origin.end = marks.start, marks.end
        add_feature(accumulator, WORD, hash_word(gap.text, marks.start, marks.end), tuning.PAIR_MASS, IS_PAIR)


cdef bint ends_sentence_by_line(Span gap, Py_ssize_t n_words, Sentences* sentences) noexcept nogil:
    """Return whether a gap has a line break that ends a sentence. After a blank line, short lines are joined."""
    cdef Py_ssize_t at, n_breaks = 0, line_length = n_words - sentences.line_start
    for at in range(gap.start, gap.end):
        n_breaks += gap.text[at] & CODE_MASK == ord("\n")
    if n_breaks == 0:
        return False
    sentences.line_start = n_words
    sentences.has_blank_line |= n_breaks > 1
    return n_breaks > 1 or not sentences.has_blank_line or line_length > tuning.MAX_JOINED_LINE_WORDS


cdef bint has_stop(Span gap) noexcept nogil:
    """Return whether a gap has a stop. An ASCII stop needs a space too, in a script that has them."""
    cdef bint has_ascii_stop = False, has_space = role_of(gap.text[gap.start - 1]) >= SYLLABLE
    for at in range(gap.start, gap.end):
        code = gap.text[at] & CODE_MASK
        # These are the stops of Armenian, Arabic, Devanagari, Burmese, Ethiopic, Khmer and Chinese.
        if code in (0x589, 0x61B, 0x61F, 0x6D4, 0x964, 0x104B, 0x1362, 0x17D4, 0x3002):
            return True
        has_ascii_stop |= is_one_of(code, b".!?:;")
        has_space |= role_of(gap.text[at]) == SPACE
    return has_ascii_stop and has_space


cdef inline bint read_gap(
    Accumulator* accumulator, Span gap, Py_ssize_t n_words, bint has_next_word, Sentences* sentences
) noexcept nogil:
    """Add a gap's marks, and return whether a sentence starts after it. It must be between two words for that."""
    cdef bint starts_sentence = False
    if gap.end > gap.start + 1 or gap.end > gap.start and gap.text[gap.start] & CODE_MASK != ord(" "):
        add_marks(accumulator, gap)
        if n_words and has_next_word and sentences.n < MAX_SENTENCES:
            starts_sentence = ends_sentence_by_line(gap, n_words, sentences) or has_stop(gap)
    sentences.starts[sentences.n] = accumulator.example.n
    sentences.n += starts_sentence
    sentences.starts[sentences.n] = accumulator.example.n
    return starts_sentence


cdef void flag_sentence_bounds(Entry* entries, const Sentences* sentences) noexcept nogil:
    """Flag each sentence's first word that is new to the text, and the text's last word or pair."""
    cdef Py_ssize_t i, first = -1, last = -1
    # The codes are negative, so clearing a flag's bit subtracts the flag.
    for sentence in range(sentences.n):
        for i in range(sentences.starts[sentence], sentences.starts[sentence + 1]):
            if entries[i].word < 0:
                entries[i].word |= ENDS_TEXT  # A text that is being joined to another no longer ends here.
                if first < sentences.starts[sentence] and is_word(entries + i):
                    entries[i].word &= ~STARTS_SENTENCE
                    first = i
                last = i
    if last >= 0:
        entries[last].word &= ~ENDS_TEXT
