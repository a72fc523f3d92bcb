# Writes the model as flat arrays. It goes over the model twice: first to measure each array, and then to fill it.


cdef inline void* advance(Cursor* array, size_t size) noexcept nogil:
    """Return the address of the array's next `size` bytes, or NULL while it is only being measured."""
    array.at += size
    return array.data + array.at - size if array.data else NULL


cdef inline void write(Cursor* array, const void* source, size_t size) noexcept nogil:
    cdef void* target = advance(array, size)
    if target:
        memcpy(target, source, size)


cdef inline void write_fields(const Fields* fields, const void* source) noexcept nogil:
    for i in range(fields.n):
        write(fields.fields[i].array, <const char*>source + fields.fields[i].offset, fields.fields[i].size)


cdef void sort_by_byte(const int32_t* source, int32_t* target, uint32_t n, int shift) noexcept nogil:
    """Take one pass of a radix sort."""
    cdef uint32_t starts[257]
    memset(starts, 0, sizeof(starts))
    for i in range(n):
        starts[(source[i] >> shift & 255) + 1] += 1
    for byte in range(256):
        starts[byte + 1] += starts[byte]
    for i in range(n):
        target[starts[source[i] >> shift & 255]] = source[i]
        starts[source[i] >> shift & 255] += 1


cdef void write_postings(Layout layout, const Term* term) noexcept nogil:
    """Write a term's postings. A hashed one's go in the order of their ids, because their slots depend on history."""
    cdef int shift
    cdef uint32_t slot, n_written = 0, all_bits = 0, n = term_size(term)
    cdef int32_t* class_ids = <int32_t*>advance(layout.posting_classes, 4 * <size_t>n)
    cdef uint32_t* values = <uint32_t*>advance(layout.posting_values, 4 * <size_t>n)
    if class_ids == NULL:
        return
    for slot in range(term_slots(term)):
        if class_at(term, slot) != VACANT:
            class_ids[n_written], values[n_written] = class_at(term, slot), value_at(term, slot)[0]
            all_bits |= class_ids[n_written]
            n_written += 1
    if is_common(term) and not is_dense(term):
        for shift in range(0, 32 if all_bits >> 16 else 16, 16):  # The values' place serves as scratch memory.
            sort_by_byte(class_ids, <int32_t*>values, n, shift)
            sort_by_byte(<int32_t*>values, class_ids, n, shift + 8)
        for slot in range(n):
            values[slot] = term_find(term, class_ids[slot])[0]


cdef void write_term(Layout layout, const TermRecord* record) noexcept nogil:
    cdef const Term* term = block_of(record)
    cdef Posting only = record.contents.only_posting
    cdef uint8_t has_block = term != NULL
    cdef uint32_t dense_slots, n = term_size(term) if term else only.value != 0
    write(layout.term_hashes, &record.hash, 8)
    write(layout.term_has_blocks, &has_block, 1)
    write(layout.term_sizes, &n, 4)
    if term:
        dense_slots = dense_slots_of(term)
        write(layout.block_dense_slots, &dense_slots, 4)
        write_fields(&layout.block, term)
        write_row(layout, &term.row)
        write_postings(layout, term)
    elif n:
        only.class_id &= CLASS_BITS
        write(layout.posting_classes, &only.class_id, 4)
        write(layout.posting_values, &only.value, 4)


cdef void write_row(Layout layout, const Row* row) noexcept nogil:
    write_fields(&layout.row, row)
    cdef uint16_t* edges = <uint16_t*>advance(layout.weight_edges, 2 * row.n)
    cdef float* means = <float*>advance(layout.weight_means, 4 * row.n)
    cdef float* variances = <float*>advance(layout.weight_variances, 4 * row.n)
    if edges:
        row_copy_out(row, edges, means, variances)


cdef void write_key(const KeyArrays* keys, const Key* key) noexcept nogil:
    cdef uint8_t kind = key_kind(key)
    cdef uint32_t length = key_length(key)
    write(keys.kinds, &kind, 1)
    write(keys.lengths, &length, 4)
    write(keys.data, key_bytes(key), length)


cdef void write_fingerprints(Layout layout, const FingerprintTable* table) noexcept nogil:
    """Write the table. While it is doubling it has a range of uninitialised buckets, which are written as zeros."""
    cdef size_t n_unsplit = BUCKET * table.unsplit
    cdef uint64_t* entries = <uint64_t*>advance(layout.fingerprints, 8 * table.size)
    if entries:
        memcpy(entries, fingerprint_entries(table), 8 * table.size)
        memset(entries + n_unsplit, 0, 8 * n_unsplit)


cdef void write_tagger(Layout layout, const Model* model) noexcept nogil:
    cdef const SigmoidHead* head = model.reranker.sigmoid
    cdef int i
    write_fields(&layout.sigmoid_head, head)
    write_fields(&layout.tag_results, &model.stream.results)
    for i in range(N_TAG_RANKERS):
        write_fields(&layout.sigmoid_ranker, &head.rankers[i])
    for i in range(model.context.classes.id_bound):
        write_fields(&layout.tag_bias, head.biases + i)


cdef void write_dense_index(Layout layout, const Model* model) noexcept nogil:
    cdef const DenseIndex* index = &model.dense
    write_fields(&layout.dense_index, index)
    write_fields(&layout.softmax_ranker, &model.reranker.by_vectors[0])
    write_fields(&layout.softmax_ranker, &model.reranker.by_vectors[1])
    for i in range(index.n_axes):
        write_fields(&layout.axis, axes_of(index) + i)
    for class_id in range(index.n_rows):
        prototype = prototype_of(index, class_id)
        write_fields(&layout.prototype, prototype)
        write(layout.prototype_weights, weights_of(index, class_id), 2 * index.n_axes)
        write(layout.prototype_biases, bias_of(index, class_id), 4)
        write(layout.prototype_means, mean_of(index, class_id), 4 * index.n_axes)
        write(layout.prototype_links, links_of(index, class_id), 4 * N_LINKS)
        for i in range(prototype.n_exemplars):
            write_fields(&layout.exemplar, exemplar_at(index, prototype, i))
            write(layout.exemplar_bytes, bytes_of(exemplar_at(index, prototype, i)), index.n_axes)
            write(layout.exemplar_rivals, rivals_at(prototype, i), 4 * N_EXEMPLAR_RIVALS)


cdef void write_model(Layout layout, const Model* model) noexcept nogil:
    cdef const Holdout* holdout = &model.stream.holdout
    cdef size_t i, j
    write(layout.n_slices, &model.trellis.paths.graph.n_slices, 4)
    write_fields(&layout.model, model)
    for i in range(<size_t>model.context.classes.id_bound):
        write_fields(&layout.class_record, &model.context.classes.records[i])
    if model.settings.is_multilabel:
        write_tagger(layout, model)
    if model.stream.fingerprints.size:
        write_fingerprints(layout, &model.stream.fingerprints)
    for i in range(holdout.n):
        write_fields(&layout.held_out, &holdout.examples[i])
        for j in range(holdout.examples[i].n):
            write_fields(&layout.held_out_feature, &holdout.examples[i].features[j])
    for i in range(model.columns.table.n):
        column = column_at(&model.columns, i)
        write_key(&layout.column_keys, &column.key)
        write_fields(&layout.column, column)
        if column.n_sampled:
            write(layout.column_samples, column.sample, 8 * column.n_sampled)
    if model.dense.n_axes:
        write_dense_index(layout, model)
    write_row(layout, &model.trellis.constant_row)
    for i in range(model.reranker.terms.n):
        write_term(layout, term_record_at(&model.reranker.terms, i))


def export_model(Engine engine, dict types):
    """Return the settings, the label of each class id and the bytes of each array, all from the same moment."""
    cdef Layout layout = Layout(types)
    cdef dict arrays = {}
    cdef int i
    with engine.lock.guard(READING | RELEASES_GIL):
        with nogil:
            write_model(layout, &engine.model)  # The arrays have no data yet, so this only measures them.
        for i, name in enumerate(layout.names):
            arrays[name] = PyBytes_FromStringAndSize(NULL, layout.arrays[i].at)
            layout.arrays[i].data, layout.arrays[i].at = PyBytes_AS_STRING(arrays[name]), 0
        with nogil:
            write_model(layout, &engine.model)
        return engine.settings.copy(), engine.labels.by_id[:engine.model.context.classes.id_bound], arrays
