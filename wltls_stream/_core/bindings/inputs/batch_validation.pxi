# Finds, before any row of a batch is learned, the schema error that learning the rows in turn would raise. A new
# column takes its kind from its first value, so earlier rows decide whether later ones fit.


# The model's columns as they will be after the rows that have been checked so far.
cdef struct FutureSchema:
    uint8_t* kinds  # For each column name of the batch. It is AUTO while there is no such column.
    uint32_t* lengths  # For each column name of the batch, the number of axes.
    ColumnKind string_kind
    size_t n_columns
    size_t n_texts
    size_t n_vectors
    size_t vector_axes
    size_t new_column_bytes  # What the new vector columns will take from the budget.
    bint has_main_text
    Py_ssize_t main_name  # The index of the main text's name in the batch, or -1.
    size_t n_main_values
    bint has_plain_arrays  # The only vector column is that of arrays which come without a record.


cdef FutureSchema current_schema(const Model* model, RecordParser parser, list keep_alive) except *:
    cdef FutureSchema schema
    schema.kinds = <uint8_t*>zeroed_array(keep_alive, parser.n_names, 1)
    schema.lengths = <uint32_t*>zeroed_array(keep_alive, parser.n_names, 4)
    schema.main_name, schema.n_main_values = -1, model.columns.n_main_text_values
    for i in range(parser.n_names):
        column = find_column(&model.columns, parser.names[i].hash)
        if column:
            schema.kinds[i], schema.lengths[i] = column.kind, column.n_axes
            schema.main_name = i if column.text_role == MAIN_TEXT else schema.main_name
    schema.string_kind, schema.new_column_bytes = model.settings.string_kind, 0
    schema.n_columns, schema.has_main_text = model.columns.table.n, model.columns.main_text_kind != AUTO
    schema.n_texts = schema.has_main_text + model.columns.n_other_texts
    schema.n_vectors, schema.vector_axes = model.columns.n_vectors, model.columns.vector_axes
    schema.has_plain_arrays = schema.n_vectors == 1 and names_plain_arrays(&model.columns.vector_name)
    return schema


cdef Fault whole_record_fault(const FutureSchema* schema, const Record* record) noexcept:
    """Check that a plain string or array has a column to belong to, and that a record suits a model of arrays."""
    if not record.is_plain:
        return check_against_plain_arrays(record, schema.n_columns) if schema.has_plain_arrays else NO_FAULT
    if schema.n_columns == 0 or schema.kinds[record.cells.name] != AUTO:
        return NO_FAULT
    if record.cells.type == A_STRING:
        return NO_FAULT if schema.has_main_text and schema.n_texts == 1 else column_types.NO_MAIN_TEXT
    return NO_FAULT if schema.n_vectors == 1 else column_types.NO_MAIN_VECTOR


cdef void add_future_column(FutureSchema* schema, const Record* record, const Cell* cell, ColumnKind kind) noexcept:
    cdef const Key* key = &record.names[cell.name].key
    schema.kinds[cell.name] = kind
    schema.n_columns += 1
    if kind == VECTOR:
        schema.lengths[cell.name] = cell.value.numbers.length
        schema.n_vectors += 1
        schema.new_column_bytes += dense_column_bytes(key, kind)
        schema.has_plain_arrays = schema.n_vectors == 1 and names_plain_arrays(key)


cdef SchemaError add_future_record(FutureSchema* schema, const Record* record) noexcept:
    """Add a record's new columns to the schema, and return its first error, which may be NO_FAULT."""
    cdef size_t n_texts_before = schema.n_texts, only_length = schema.vector_axes if schema.n_vectors == 1 else 0
    cdef bint had_plain_arrays = schema.has_plain_arrays
    cdef const Cell* main = NULL
    cdef const Cell* new_text = NULL
    cdef SchemaError error = SchemaError(whole_record_fault(schema, record), cell=record.cells, kind=AUTO, length=0)
    for i in range(record.n):
        main = record.cells + i if record.cells[i].name == schema.main_name else main
    for i in range(record.n):
        if error.fault:
            break
        cell, name = record.cells + i, record.names + record.cells[i].name
        kind = <ColumnKind>schema.kinds[cell.name]
        if kind != AUTO:
            error = check_cell(cell, kind, schema.lengths[cell.name], &schema.vector_axes)
        elif only_length and column_types.matches_only_vector(name, cell, had_plain_arrays):
            error = check_cell(cell, VECTOR, only_length, &schema.vector_axes)
        else:
            kind = infer_kind(name, cell, schema.string_kind)
            error = check_cell(cell, kind, 0, &schema.vector_axes)
            add_future_column(schema, record, cell, kind)
            if not record.is_plain and is_text(kind, cell, schema.string_kind):
                new_text = cell
                schema.n_texts += not schema.has_main_text or rivals_main_text(cell, main, schema.n_main_values)
    schema.n_main_values += main != NULL
    if n_texts_before == 0 and schema.n_texts == 1:
        schema.has_main_text, schema.main_name, schema.n_main_values = True, new_text.name, 1
    return error


cdef Growth check_schema(RecordBatch batch, const Model* model, const double* weights) except *:
    """Raise the batch's first schema error, or else return what its new vector columns will add to the model."""
    cdef list keep_alive = []
    cdef FutureSchema schema = current_schema(model, batch.parser, keep_alive)
    cdef Record record
    for row in range(batch.n_rows):
        record = batch.record_at(row)
        if weights[row] and record.n:
            error = add_future_record(&schema, &record)
            if error.fault:
                raise batch.exception_for(error)
    return Growth(axes=schema.vector_axes - model.columns.vector_axes, column_bytes=schema.new_column_bytes)
