# Restores and checks the two hash tables: the columns, and the features with their rows of weights and their terms.


cdef void* read_key_into(ArrayReader reader, const KeyArrays* keys, HashTable* table) except NULL:
    """Read a key, add it to a table that has room for it, and return its new record."""
    cdef uint8_t kind
    cdef uint32_t length
    reader.read(keys.kinds, &kind, 1)
    reader.read(keys.lengths, &length, 4)
    require(kind < KINDS and length <= <uint32_t>MAX_KEY_BYTES, "a key")
    if length >= len(reader.key_buffer):
        reader.key_buffer = bytearray(2 * length + 16)
    reader.read(keys.data, <char*>reader.key_buffer, length)
    cdef Key key = make_key(kind, <uint8_t*><char*>reader.key_buffer, length)
    cdef uint64_t hashed = key_hash(&key)
    require(table_find(table, &key, hashed) == NULL, "a key that comes twice")
    require_memory(own_key(&key))
    return table_add(table, key, hashed)


cdef void read_columns(ArrayReader reader, Model* model, size_t n):
    cdef uint32_t i
    require(n == 0 or model.settings.is_raw, "a column of a model of features")
    require_memory(n == 0 or table_reserve(&model.columns.table, n))
    for _ in range(n):
        column = <Column*>read_key_into(reader, &reader.layout.column_keys, &model.columns.table)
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


cdef int read_term(ArrayReader reader, const Model* model, Term** term) except -1:
    cdef uint32_t n, dense_slots
    cdef int32_t class_id, previous = -1, id_bound = model.context.classes.id_bound
    reader.read(reader.layout.term_sizes, &n, 4)
    if n == 0:
        return 0
    reader.read(reader.layout.term_dense_slots, &dense_slots, 4)
    require(model.settings.rerank, "a posting without the reranker")
    require(n <= <uint32_t>id_bound and dense_slots <= capacity_for(id_bound), "a term's size")
    term[0] = term_allocate(n, dense_slots)
    require_memory(term[0] != NULL)
    reader.read_fields(&reader.layout.term, term[0])
    for _ in range(n):
        reader.read(reader.layout.posting_classes, &class_id, 4)
        require(previous < class_id < id_bound, "a term's class")
        require(<uint32_t>class_id < dense_slots or not dense_slots, "a term's class")
        require(not is_free(model.context.classes.records + class_id), "a posting of a removed class")
        reader.read_fields(&reader.layout.posting, term_add(term[0], class_id))
        previous = class_id
    return 0


cdef void read_features(ArrayReader reader, Model* model, size_t n):
    require_memory(n == 0 or table_reserve(&model.features, n))
    for _ in range(n):
        feature = <Feature*>read_key_into(reader, &reader.layout.feature_keys, &model.features)
        reader.read_fields(&reader.layout.feature, feature)
        require(feature.last_seen <= model.context.n_examples, "a feature's last example")
        read_row(reader, model, &feature.row)
        read_term(reader, model, &feature.terms[0])
        read_term(reader, model, &feature.terms[1])
        model.feature_bytes += feature_bytes(feature)
