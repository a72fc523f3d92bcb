# From an example's entries to its terms' statistics and scaled values, and to the inputs of the edges.

cdef inline double find_records(
    const HashTable* table, const Example* example, bint splits_signs, ExampleTerms* terms
) noexcept nogil:
    """Find each entry's record, and return the largest magnitude. Each loop prefetches what the next one reads."""
    cdef const Entry* entries = example.entries
    cdef uint64_t* hashes = terms.hashes
    cdef uint32_t* scrambled = terms.scrambled
    cdef TermRecord** found = terms.found
    cdef HashTable local = table[0]  # The compiler can keep a local copy's fields in registers.
    cdef TermRecord* record
    cdef double largest = 1e-300
    for i in range(example.n):
        hashes[i] = term_hash(entries[i].hash, splits_signs & (entries[i].value < 0))
        scrambled[i], found[i] = scramble(&local, hashes[i]), &terms.no_record
        largest = max(largest, fabs(entries[i].value))
        if local.n:
            prefetch(local.index.slots + home_slot(&local.index, scrambled[i]))
    if local.n == 0:
        return largest
    for i in range(example.n):
        found[i] = <TermRecord*>probe(&local, scrambled[i], 0, sizeof(TermRecord), True)
        prefetch(found[i])
    terms.no_record.hash = 0
    for i in range(example.n):
        record = found[i] if found[i] else &terms.no_record
        if (record.hash != hashes[i]) & (record != &terms.no_record):  # The guess went by a part of the hash alone.
            record = <TermRecord*>probe(&local, scrambled[i], hashes[i], sizeof(TermRecord), False)
            record = record if record else &terms.no_record
        found[i] = record
        prefetch_bytes(block_or(record, &terms.no_block), 128)
    return largest


cdef inline Term* block_or(const TermRecord* record, Term* no_block) noexcept nogil:
    """Return the record's block, or `no_block`, with no branch to mispredict."""
    cdef size_t lacks_block = -<size_t>(record.contents.only_posting.class_id < 0)
    return <Term*>(<size_t>record.contents.block & ~lacks_block | <size_t>no_block & lacks_block)


cdef inline void copy_statistics(ExampleTerms* terms, Py_ssize_t n, const Clock* clock) noexcept nogil:
    """Number the terms, the common ones from the front and the others from the back, and copy their statistics."""
    cdef ExampleTerms local = terms[0]
    cdef Py_ssize_t i, n_common = 0, n_unknown = 0, n_unrecorded = 0, n_rare_postings = 0
    cdef TermRecord* record
    cdef Term* term
    cdef uint32_t only, stale = 0
    cdef int common, is_singleton
    for entry in range(n):
        record = local.found[entry]
        term = block_or(record, &terms.no_block)
        only = record.contents.only_posting.value & <uint32_t>(record.contents.only_posting.class_id >> 31)
        common, is_singleton = is_common(term), only != 0
        # The mask is all ones for a rare term, of which `entry - n_common` came before.
        i = n_common + ((n - 1 - entry) & (common - 1))
        n_common += common
        n_unknown += (term == &terms.no_block) & (only == 0)
        n_unrecorded += record == &terms.no_record
        n_rare_postings += (term_size(term) + is_singleton) & (common - 1)
        stale |= term.row.epoch ^ clock.epoch
        local.term_of_entry[entry], local.entry_of_term[i], local.records[i], local.blocks[i] = i, entry, record, term
        local.counts[i], local.labels[i] = term.count + is_singleton, term.labels + is_singleton
        local.sums[i], local.sizes[i] = term.sum + sum_in(only), <int>term_size(term) + is_singleton
        local.weights[i], local.weight_squares[i] = term.weight, term.weight_squares
        local.posting_squares[i], local.decays[i] = term.posting_squares, 1
    terms.n, terms.n_common, terms.n_unknown, terms.n_unrecorded = n, n_common, n_unknown, n_unrecorded
    terms.n_rare_postings, terms.has_stale_term = n_rare_postings, stale != 0


cdef void decay_statistics(ExampleTerms* terms, const Clock* clock) noexcept nogil:
    cdef float decay
    for i in range(terms.n):
        decay = terms.decays[i] = count_decay(clock, terms.blocks[i].row.epoch, terms.counts[i])
        terms.counts[i] *= decay
        terms.labels[i] *= decay
        terms.sums[i] *= decay
        terms.weight_squares[i] = terms.weight_squares[i] * decay if terms.weight_squares[i] > MIN_SUM else 0
        terms.posting_squares[i] = terms.posting_squares[i] * decay if terms.posting_squares[i] > MIN_SUM else 0


cdef inline void scale_values(ExampleTerms* terms, float constant, float n_examples, bint with_idf) noexcept nogil:
    """Scale the values and the constant feature to unit length. With idf, the values first get unit length alone."""
    cdef float* values = terms.values
    cdef Floats value, squares = splat(0), one = splat(1)
    for i in range(0, terms.n, 16):
        value = load(values + i)
        if with_idf:
            idf = maximum(chunk_log(divide(splat(n_examples + 1), add(load(terms.counts + i), one))), splat(0))
            value = mul(value, add(idf, one))
        value = where_first(terms.n - i, value, splat(0))
        store(values + i, value)
        squares = add(squares, mul(value, value))
    if with_idf and terms.n:
        constant *= sqrtf(total(squares))
    cdef float factor = <float>1 / sqrtf(total(squares) + constant * constant + <float>1e-30)
    terms.constant = constant * factor
    for i in range(0, terms.n, 16):
        value = mul(load(values + i), splat(factor))
        store(values + i, where_less(splat(1e-12), maximum(value, negate(value)), value, splat(0)))


cdef void look_up_terms(
    const HashTable* table, const Example* example, const Context* context, Scaling scaling, bint splits_signs,
    ExampleTerms* terms,
) noexcept nogil:
    """Fill the arrays of `terms` up to `posting_squares`."""
    cdef const Entry* entries = example.entries
    cdef float* values = terms.values
    cdef const int32_t* term_of_entry = terms.term_of_entry
    cdef double value, constant = tuning.CONSTANT_FEATURE
    set_only_posting(&terms.no_record, 0, 0)
    terms.no_block.row.epoch, terms.located_class = context.clock.epoch, NO_CLASS
    cdef double largest = find_records(table, example, splits_signs, terms)
    copy_statistics(terms, example.n, &context.clock)
    if terms.has_stale_term:
        decay_statistics(terms, &context.clock)
    # The values go to single precision in units of the largest, so that none overflows.
    if scaling == LOG_TIMES_IDF:
        largest = log_one_plus(largest)
    elif scaling == UNIT_LENGTH:
        largest = max(largest, constant)
    cdef double unit = 1 if scaling == NO_SCALING else 1 / largest
    for i in range(example.n):
        value = entries[i].value
        if scaling == LOG_TIMES_IDF:
            value = copysign(log_one_plus(fabs(value)), value)
        value = (fabs(value) if splits_signs else value) * unit
        values[term_of_entry[i]] = value if fabs(value) > 1e-18 else 0  # Its square would be slow and subnormal.
    if scaling == TIMES_FOCUS_AND_IDF and context.has_reranker:
        weigh_sentences(example, terms, context.classes.n)
    store(values + example.n, splat(0))
    if scaling != NO_SCALING:  # With idf the constant is relative to the values' length, whatever their unit.
        constant *= unit if scaling == UNIT_LENGTH else 1
        scale_values(terms, constant if constant > 1e-18 else 0, context.effective_examples, scaling != UNIT_LENGTH)


cdef inline Py_ssize_t keep_largest(const float* values, int32_t* chosen, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Keep about the k chosen terms with the largest values, which are at most 1, and return how many that is."""
    cdef float middle, low = 0, high = 1
    cdef Py_ssize_t n_above, n_left = 0
    for _ in range(12):
        middle, n_above = <float>0.5 * (low + high), 0
        for i in range(0, n, 16):
            n_above += count_bits(less_bits(splat(middle), load(values + i)) & first_lanes(n - i))
        low, high = (middle, high) if n_above >= k else (low, middle)
    for i in range(n):
        chosen[n_left] = chosen[i]
        n_left += values[i] > low
    return n_left


cdef void select_inputs(
    const ExampleTerms* terms, const Example* example, Py_ssize_t max_inputs, bint has_votes, Inputs* inputs
) noexcept nogil:
    """Choose the terms that reach the edges, and scale them to the length that all had. 0 for `max_inputs` takes all.

    Pairs and n-grams would cost the edges far more than they give, so they serve only the reranker. A word that the
    model does not know is the exception: its known n-grams stand in for it. Without `has_votes`, a class can be found
    by a new word only through the edges, so that word is an input too, at its own value.
    """
    cdef int32_t* chosen = inputs.terms
    cdef const Entry* entry
    cdef Py_ssize_t i, n = 0
    cdef float scale = 1, squares = 1e-20
    cdef bint stands_in
    if max_inputs == 0:
        for n in range(terms.n):
            chosen[n] = n
        n = terms.n
    else:
        for i in range(terms.n):
            entry = example.entries + terms.entry_of_term[i]
            stands_in = (entry.word >= 0) & (terms.counts[terms.term_of_entry[max(entry.word, 0)]] == 0)
            chosen[n], inputs.values[n] = i, fabsf(terms.values[i])
            n += (is_word(entry) | stands_in) & (terms.counts[i] > 0)
        if n > max_inputs and not lacks_rare_terms(terms):  # Without votes, the edges need all of the example.
            n = keep_largest(inputs.values, chosen, n, max_inputs)
        for i in range(n):
            squares += terms.values[chosen[i]] * terms.values[chosen[i]]
        scale = sqrtf(max(1 - terms.constant * terms.constant, 0) / squares) if n < terms.n else 1
    cdef Py_ssize_t n_scaled = n
    for i in range(terms.n if max_inputs and not has_votes else 0):
        chosen[n] = i
        n += is_word(example.entries + terms.entry_of_term[i]) and terms.counts[i] == 0
    for i in range(n):
        inputs.rows[i], inputs.counts[i] = &terms.blocks[chosen[i]].row, terms.counts[chosen[i]]
        inputs.values[i] = terms.values[chosen[i]] * (scale if i < n_scaled else 1)
        prefetch_bytes(inputs.rows[i].block, 128)
    inputs.n = n
