# Restores and checks the two hash tables: the columns, and the terms with their rows of weights and their postings.


cdef Column* add_column(ArrayReader reader, Model* model) except NULL:
    """Read a column's key, add it to the table, which has room for it, and return its record."""
    cdef const KeyArrays* keys = &reader.layout.column_keys
    cdef uint8_t kind
    cdef uint32_t length
    reader.read(keys.kinds, &kind, 1)
    reader.read(keys.lengths, &length, 4)
    require(kind < KINDS and length <= <uint32_t>MAX_KEY_BYTES, "a key")
    if length >= len(reader.key_buffer):
        reader.key_buffer = bytearray(2 * length + 16)
    reader.read(keys.data, <char*>reader.key_buffer, length)
    cdef Key key = make_key(kind, <uint8_t*><char*>reader.key_buffer, length)
    require(find_column(&model.columns, key_hash(&key)) == NULL, "a key that comes twice")
    require_memory(own_key(&key))
    cdef Column* column = <Column*>table_add(&model.columns.table, key_hash(&key))
    column.key = key
    return column


cdef void read_columns(ArrayReader reader, Model* model, size_t n):
    cdef uint32_t i
    require(n == 0 or model.settings.is_raw, "a column of a model of features")
    require_memory(n == 0 or table_reserve(&model.columns.table, n, sizeof(Column)))
    for _ in range(n):
        column = add_column(reader, model)
        reader.read_fields(&reader.layout.column, column)
        require(AUTO < column.kind <= VECTOR and column.last_seen <= model.context.n_examples, "a column")
        require(column.text_role == NO_TEXT or column.kind < NUMBER, "a column of text")
        require(column.text_role != MAIN_TEXT or model.columns.main_text_kind == AUTO, "a second main column")
        require(column.n_sampled <= (MAX_SAMPLED if column.kind == NUMBER else 0), "a column's sample")
        if column.n_sampled:
            column.sample = <double*>allocate(8 * capacity_for(column.n_sampled))
            require_memory(column.sample != NULL)
            reader.read(reader.layout.column_samples, column.sample, 8 * column.n_sampled)
        for i in range(1, column.n_sampled):
            require(column.sample[i - 1] <= column.sample[i], "the order of a column's sample")
        count_column(&model.columns, column, 1)


cdef int read_row(ArrayReader reader, Model* model, Row* row) except -1:
    cdef Row saved
    cdef uint16_t edge
    cdef float mean, variance
    cdef int i, n_edges = model.trellis.paths.graph.n_edges
    reader.read_fields(&reader.layout.row, &saved)
    require(16 * saved.n_chunks <= padded(n_edges) and (saved.n or not saved.n_chunks), "a row's length")
    row.epoch = saved.epoch
    require_memory(saved.n == 0 or row_allocate(row, saved.n, saved.n_chunks))
    reader.n_rows_read += 1
    for i in range(saved.n):
        reader.read(reader.layout.weight_edges, &edge, 2)
        reader.read(reader.layout.weight_means, &mean, 4)
        reader.read(reader.layout.weight_variances, &variance, 4)
        require(edge < n_edges and (edge < 16 * saved.n_chunks or not saved.n_chunks), "a weight's edge")
        require(reader.last_row_of_edge[edge] != reader.n_rows_read, "an edge with two weights in one row")
        reader.last_row_of_edge[edge] = reader.n_rows_read
        if saved.n_chunks:
            row_put(row, edge, mean, variance)
        else:
            sparse_edges(row)[i] = edge
            sparse_means(row, row_capacity(saved.n))[i] = mean
            sparse_means(row, row_capacity(saved.n))[row_capacity(saved.n) + i] = variance
    model.trellis.n_weights += saved.n
    return 0


cdef inline int read_postings(ArrayReader reader, const Model* model, uint32_t n, uint32_t id_bound) except -1:
    """Read and check the latest term's postings, into the reader's `class_ids` and `values`."""
    cdef uint32_t value, class_id, term_number = model.reranker.terms.n
    cdef bint is_possible = True
    reader.read(reader.layout.posting_classes, reader.class_ids, 4 * <size_t>n)
    reader.read(reader.layout.posting_values, reader.values, 4 * <size_t>n)
    for i in range(n):
        class_id, value = reader.class_ids[i], reader.values[i]
        if class_id >= id_bound or reader.last_term_of_class[class_id] >= term_number:
            is_removed = class_id < id_bound and is_free(model.context.classes.records + class_id)
            refuse("a posting of a removed class" if is_removed else "a term's class")
        reader.last_term_of_class[class_id] = term_number
        is_possible &= (sum_in(value) > 5e-13) & (sum_in(value) < 2e30) & (fabsf(weight_in(value)) < 2e30)
    return require(is_possible, "a posting")


cdef int read_block(ArrayReader reader, Model* model, TermRecord* record, uint32_t n) except -1:
    cdef uint32_t dense_slots, id_bound = model.context.classes.id_bound
    reader.read(reader.layout.block_dense_slots, &dense_slots, 4)
    require(dense_slots <= (capacity_for(id_bound) if n > MAX_RARE_CLASSES else 0), "a term's size")
    cdef Term* term = term_allocate(n, dense_slots)
    require_memory(term != NULL)
    set_block(record, term)
    reader.read_fields(&reader.layout.block, term)
    read_row(reader, model, &term.row)
    read_postings(reader, model, n, min(dense_slots or id_bound, id_bound))
    for i in range(n):
        term_add(term, reader.class_ids[i])[0] = reader.values[i]
    return 0


cdef void read_terms(ArrayReader reader, Model* model, size_t n_terms):
    cdef HashTable* table = &model.reranker.terms
    cdef Cursor* hashes = reader.layout.term_hashes
    cdef uint64_t hashed
    cdef uint8_t has_block
    cdef uint32_t n, max_classes = model.context.classes.id_bound if model.settings.rerank else 0
    cdef list keep_alive = []
    reader.class_ids = <int32_t*>zeroed_array(keep_alive, max_classes + 1, 4)
    reader.values = <uint32_t*>zeroed_array(keep_alive, max_classes + 1, 4)
    reader.last_term_of_class = <uint32_t*>zeroed_array(keep_alive, max_classes + 1, 4)
    for class_id in range(max_classes):
        reader.last_term_of_class[class_id] = 0xFFFFFFFFU if is_free(model.context.classes.records + class_id) else 0
    require_memory(n_terms == 0 or table_reserve(table, n_terms, sizeof(TermRecord)))
    for _ in range(n_terms):
        if hashes.at + 136 <= hashes.size:  # The slot of the sixteenth term from here will be needed soon.
            memcpy(&hashed, hashes.data + hashes.at + 128, 8)
            prefetch(table.index.slots + home_slot(&table.index, scramble(table, hashed)))
        reader.read(hashes, &hashed, 8)
        reader.read(reader.layout.term_has_blocks, &has_block, 1)
        reader.read(reader.layout.term_sizes, &n, 4)
        require(find_term_record(table, hashed) == NULL, "a term that comes twice")
        require(n <= max_classes and (has_block or n <= 1), "a term's size")
        record = <TermRecord*>table_add(table, hashed)
        set_only_posting(record, 0, 0)
        if has_block:
            read_block(reader, model, record, n)
        elif n:
            read_postings(reader, model, 1, max_classes)
            set_only_posting(record, reader.class_ids[0], reader.values[0])
        model.term_bytes += term_record_bytes(record)


def hash_keys(const uint8_t[::1] kinds, const uint32_t[::1] lengths, const uint8_t[::1] data):
    """Return the bytes of each key's 64-bit hash. Formats 1 and 2 stored the features' keys, and not their hashes."""
    cdef bytes hashes = PyBytes_FromStringAndSize(NULL, 8 * len(kinds))
    cdef size_t start = 0
    cdef uint8_t nothing = 0
    cdef Key key
    require(len(lengths) == len(kinds), "the number of keys")
    for i in range(len(kinds)):
        require(kinds[i] < KINDS and lengths[i] <= min(<size_t>MAX_KEY_BYTES, data.shape[0] - start), "a key")
        key = make_key(kinds[i], &data[start] if lengths[i] else &nothing, lengths[i])
        (<uint64_t*>PyBytes_AS_STRING(hashes))[i] = key_hash(&key)
        start += lengths[i]
    require(start == <size_t>data.shape[0], "the keys' length")
    return hashes
