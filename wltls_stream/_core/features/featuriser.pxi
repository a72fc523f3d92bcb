# The one way from a record to an example. It only reads the model; column_update.pxi changes the columns.
#
# A function that adds a column's features returns the mass, or squared length, to which they are then scaled. In a
# record, a category has the mass 1 and a text the root of its number of words, so a long text does not drown the rest.

cdef inline Span normalize_cell(Featuriser* work, const Cell* cell, bint is_text=False) noexcept nogil:
    """Normalize a string. It overwrites the previous one, unless origins are kept that point into that."""
    cdef Py_ssize_t start = work.normalized.n if work.accumulator.keeps_origins else 0
    work.normalized.n = start
    if is_text and work.text_rules != FIRST_TEXT_RULES:
        work.accumulator.has_failed |= not normalize_visible(&work.normalized, &cell.value.text)
    else:
        work.accumulator.has_failed |= not normalize(&work.normalized, &cell.value.text)
    return Span(text=work.normalized.characters, start=start, end=work.normalized.n)


cdef double add_string(Featuriser* work, FeatureCounts counts, ColumnBinding* binding, const Cell* cell) noexcept nogil:
    cdef Accumulator* accumulator = &work.accumulator
    cdef Span span = normalize_cell(work, cell, binding.kind != CATEGORY)
    cdef TextFeatures all_features = WORDS_PAIRS_AND_NGRAMS if work.text_rules == FIRST_TEXT_RULES else WITH_PUNCTUATION
    if needs_id_budget(work, cell, span):
        return add_id_like_value(work, counts, binding, span)
    if binding.kind != CATEGORY:
        binding.n_words = add_text(accumulator, span, all_features if binding.kind == TEXT_COLUMN else ALL_WORDS)
    cdef bint is_short_text = binding.kind == TEXT_COLUMN and binding.n_words <= tuning.MAX_WHOLE_VALUE_WORDS
    if binding.kind == CATEGORY or is_short_text and not work.record.is_plain:
        feature_type = WHOLE_VALUE + ID_LIKE * (is_short_text and has_id_like_word(span))
        hashed = hash_whole_value(span.text, span.start, span.end)
        hashed ^= binding.hash if binding.text_role == SHARED_TEXT else 0
        add_whole_value(accumulator, span, feature_type, hashed, whole_value_mass(accumulator))
    return accumulator.mass if work.record.is_plain else sqrt(max(binding.n_words, 1))


cdef double add_date(Accumulator* accumulator, Date date) noexcept nogil:
    """Add each part as a category. The parts are id-like, because a duplicate may come with another date."""
    cdef uint8_t[4] parts = [date.weekday, date.month, date.day, date.hour]  # In the order of their feature types.
    for i in range(4):
        if parts[i]:
            accumulator.origin.low = parts[i]
            add_feature(accumulator, WEEKDAY + i + ID_LIKE, parts[i], 1)
    return tuning.DATE_MASS * accumulator.mass


cdef inline void add_nested_number(Accumulator* accumulator, uint64_t path, double number) noexcept nogil:
    """Add a feature whose value is ln(1 + |number|), with the number's sign. Zero and NaN add nothing."""
    cdef double size = log_one_plus(min(fabs(number), DBL_MAX)) if number == number else 0
    if size > 1e-12:
        add_feature(accumulator, NESTED_NUMBER, path, copysign(size * size, number))


cdef double add_nested(Featuriser* work, FeatureCounts counts, ColumnBinding* binding) noexcept nogil:
    """Add a feature for each value inside a list or a dict. A string there is a category."""
    cdef Accumulator* accumulator = &work.accumulator
    for i in range(binding.first_cell, binding.end_cell):
        cell, accumulator.origin.cell = work.record.cells + i, i
        if has_numbers(cell):
            for index in range(cell.value.numbers.length):
                accumulator.origin.start = index
                add_nested_number(accumulator, mix(index + 1), number_at(&cell.value.numbers, index))
        elif cell.type == INNER_NUMBER:
            add_nested_number(accumulator, cell.path, cell.value.number)
        else:
            span = normalize_cell(work, cell)
            hashed = hash_whole_value(span.text, span.start, span.end) ^ cell.path
            if not needs_id_budget(work, cell, span) or admit_id(work, counts, binding, hashed):
                add_whole_value(accumulator, span, WHOLE_VALUE, hashed, 1)
    return min(accumulator.mass, sqrt(accumulator.mass))


cdef inline bint has_plain_words(const ColumnBinding* binding) noexcept nogil:
    return binding.text_role == MAIN_TEXT or binding.text_role == SHARED_TEXT


cdef void add_plain_texts(Featuriser* work, FeatureCounts counts, ColumnKind string_kind) noexcept nogil:
    """Add the columns that have the words of plain strings as one text, in which each starts a sentence."""
    cdef Accumulator* accumulator = &work.accumulator
    cdef double squares = 0
    cdef Sentences sentences
    sentences.n = 0
    open_column(accumulator, 0)
    for i in range(work.n_bindings):
        binding = work.bindings + i
        if has_plain_words(binding):
            binding.first_entry = accumulator.example.n
            mass_before, accumulator.mass = accumulator.mass, 0
            mass = add_column(work, counts, binding, string_kind)
            squares += mass * mass
            accumulator.mass += mass_before
            binding.end_entry = accumulator.example.n
            sentences.starts[sentences.n] = binding.first_entry
            sentences.n += sentences.n < MAX_SENTENCES
    close_column(accumulator, sqrt(squares))
    if sentences.n > 1:
        sentences.starts[sentences.n] = accumulator.example.n
        flag_sentence_bounds(accumulator.example.entries, &sentences)


cdef double add_column(
    Featuriser* work, FeatureCounts counts, ColumnBinding* binding, ColumnKind string_kind
) noexcept nogil:
    cdef Accumulator* accumulator = &work.accumulator
    cdef const Cell* cell = work.record.cells + binding.first_cell
    cdef const Name* name = work.record.names + cell.name
    cdef double mass = 1
    accumulator.origin.cell = binding.first_cell
    if binding.kind == NUMBER:
        mass = add_number_column(work, binding, cell.value.number)
    elif binding.kind == BOOLEAN:
        accumulator.origin.low = cell.value.number
        add_feature(accumulator, BOOLEAN_VALUE, cell.value.number != 0, 1)
    elif binding.kind == NESTED:
        mass = add_nested(work, counts, binding)
    elif binding.kind == DATE or has_date(cell) and name.declared == AUTO and string_kind == AUTO:
        mass = add_date(accumulator, cell.date)
    else:
        mass = add_string(work, counts, binding, cell)
    return mass


cdef FeaturiseStatus featurise(
    Featuriser* work, const Columns* columns, FeatureCounts counts, ColumnKind string_kind, TextRules text_rules,
    bint trusts_dense_index, bint crosses_numbers, Example* example,
) noexcept nogil:
    """Make an example of `work.record`.

    Vectors get no features here. Nor do numbers that have axes, if there are many and the dense index is trusted.
    """
    cdef FeaturiseStatus status = bind_columns(work, columns, string_kind)
    if status != FEATURISED:
        return status
    cdef bint skips_dense = trusts_dense_index and work.n_dense > tuning.MANY_COLUMNS
    cdef size_t size = 0
    for i in range(work.record.n):
        size += work.record.cells[i].value.text.length if work.record.cells[i].type == A_STRING else 1
    start_example(&work.accumulator, example, size)
    sort_bindings(work)
    work.text_rules, work.normalized.n = text_rules, 0
    cdef bint has_shared_text = False
    for i in range(work.n_bindings):
        has_shared_text |= work.bindings[i].text_role == SHARED_TEXT
    if has_shared_text:
        add_plain_texts(work, counts, string_kind)
    for i in range(work.n_bindings):
        binding = work.bindings + i
        if binding.kind == VECTOR or skips_dense and binding.column and binding.column.n_axes:
            continue
        if has_shared_text and has_plain_words(binding):
            continue
        # The main text has no seed, so that it has the same features as a plain string.
        open_column(&work.accumulator, 0 if has_plain_words(binding) or work.record.is_plain else mix(binding.hash))
        close_column(&work.accumulator, add_column(work, counts, binding, string_kind))
        binding.first_entry, binding.end_entry = work.accumulator.first_entry, example.n
    if crosses_numbers:
        add_crosses(work)
    if work.accumulator.has_failed:
        return OUT_OF_MEMORY
    for i in range(work.n_bindings):  # The model must not depend on the order of an inner dict's keys either.
        binding = work.bindings + i
        if binding.kind == NESTED and not work.accumulator.keeps_origins:
            size = binding.end_entry - binding.first_entry
            qsort(example.entries + binding.first_entry, size, sizeof(Entry), compare_entries)
    return FEATURISED


cdef void featuriser_free(Featuriser* work) noexcept nogil:
    release(work.bindings)
    release(work.normalized.characters)
    release(work.normalized.visible)
    release(work.accumulator.slots)
    release(work.accumulator.origins)
