# Binds each column of a record to the model's column of that name, and checks that the values fit.
# A "plain" string or array is one that is the whole input, and so has no column name.

cdef inline bint has_only_plain_arrays(const Columns* columns) noexcept nogil:
    """Return whether the model's one vector column is that of plain arrays."""
    return columns.n_vectors == 1 and names_plain_arrays(&columns.vector_name)


cdef void start_binding(
    ColumnBinding* binding, const Record* record, const Columns* columns, ColumnKind string_kind
) noexcept nogil:
    """Fill in a binding from its first cell, and from the model's column if there is one."""
    cdef const Cell* cell = record.cells + binding.first_cell
    cdef const Name* name = record.names + cell.name
    cdef Column* column = find_column(columns, name.hash)
    if column == NULL and columns.n_vectors == 1 and matches_only_vector(name, cell, has_only_plain_arrays(columns)):
        column = find_column(columns, key_hash(&columns.vector_name))
    binding.column, binding.hash, binding.gets_axes, binding.n_words = column, name.hash, False, 0
    binding.n_new_ids, binding.known_id_count, binding.known_id_word_count = 0, 0, 0
    if column:
        binding.kind, binding.text_role = <ColumnKind>column.kind, <TextRole>column.text_role
        binding.id_budget = column.id_budget
    else:
        binding.kind = infer_kind(name, cell, string_kind)
        binding.text_role = OTHER_TEXT if not record.is_plain and is_text(binding.kind, cell, string_kind) else NO_TEXT
        binding.id_budget = tuning.INITIAL_ID_BUDGET


cdef int compare_bindings(const void* a, const void* b) noexcept nogil:
    cdef uint64_t first = (<const ColumnBinding*>a).hash, second = (<const ColumnBinding*>b).hash
    return (first > second) - (first < second)


cdef inline void sort_bindings(Featuriser* work) noexcept nogil:
    """Sort the bindings by their names' hashes, so that the model does not depend on the order of a record's keys."""
    if work.n_bindings > 1:
        qsort(work.bindings, work.n_bindings, sizeof(ColumnBinding), compare_bindings)


cdef void choose_main_text(Featuriser* work) noexcept nogil:
    """Make the record's text column the main one, if it has exactly one."""
    cdef Py_ssize_t i, text = 0, n_texts = 0
    for i in range(work.n_bindings):
        if work.bindings[i].text_role == OTHER_TEXT:
            text = i
            n_texts += 1
    if n_texts == 1:
        work.bindings[text].text_role = MAIN_TEXT


cdef void keep_main_text(Featuriser* work, const Columns* columns) noexcept nogil:
    """Let plain strings go on standing for the main text, unless one of the record's new columns rivals it."""
    cdef const Cell* main = NULL
    for i in range(work.n_bindings):
        if work.bindings[i].text_role == MAIN_TEXT:
            main = work.record.cells + work.bindings[i].first_cell
    for i in range(work.n_bindings):
        binding = work.bindings + i
        if binding.column == NULL and binding.text_role == OTHER_TEXT:
            if not rivals_main_text(work.record.cells + binding.first_cell, main, columns.n_main_text_values):
                binding.text_role = NO_TEXT


cdef void share_new_texts(Featuriser* work) noexcept nogil:
    """Give every new column that plain strings could stand for their words, since one record cannot show which."""
    for i in range(work.n_bindings):
        if work.bindings[i].text_role == OTHER_TEXT:
            work.bindings[i].text_role = SHARED_TEXT


cdef Fault bind_plain_input(ColumnBinding* binding, const Name* name, const Columns* columns) noexcept nogil:
    """Check that the model is new or has a column for this plain input. A string takes the main text's kind."""
    if binding.kind == VECTOR:
        return NO_MAIN_VECTOR if columns.table.n and binding.column == NULL else NO_FAULT
    if columns.main_text_kind != AUTO:
        binding.kind = columns.main_text_kind
        if columns.n_other_texts == 0:  # It is the only text column, so the string belongs to it.
            return NO_FAULT
    return NO_MAIN_TEXT if columns.table.n and find_column(columns, name.hash) == NULL else NO_FAULT


cdef FeaturiseStatus bind_columns(Featuriser* work, const Columns* columns, ColumnKind string_kind) noexcept nogil:
    """Make a binding for each column of `work.record`."""
    cdef const Record* record = &work.record
    cdef SchemaError* error = &work.schema_error
    cdef ColumnBinding* binding = NULL
    cdef size_t size, n_axes = 0, vector_axes = columns.vector_axes
    work.n_bindings = work.n_dense = 0
    work.is_first_record = columns.table.n == 0
    if has_only_plain_arrays(columns) and not record.is_plain:
        error.cell, error.fault = record.cells, check_against_plain_arrays(record, columns.table.n)
        if error.fault != NO_FAULT:
            return DOES_NOT_FIT
    for i in range(record.n):
        if i == 0 or record.cells[i].name != record.cells[i - 1].name:
            size = (work.n_bindings + 1) * sizeof(ColumnBinding)
            if size > work.bindings_capacity and not grow(<void**>&work.bindings, &work.bindings_capacity, size):
                return OUT_OF_MEMORY
            binding = work.bindings + work.n_bindings
            binding.first_cell = i
            start_binding(binding, record, columns, string_kind)
            n_axes = binding.column.n_axes if binding.column else 0
            work.n_bindings += 1
            work.n_dense += n_axes > 0
        binding.end_cell = i + 1
        error[0] = check_cell(record.cells + i, binding.kind, n_axes, &vector_axes)
        if error.fault != NO_FAULT:
            return DOES_NOT_FIT
    if record.is_plain and binding:
        error.fault = bind_plain_input(work.bindings, record.names, columns)
        return FEATURISED if error.fault == NO_FAULT else DOES_NOT_FIT
    if columns.main_text_kind != AUTO:
        keep_main_text(work, columns)
    elif columns.n_other_texts == 0:
        choose_main_text(work)
    if columns.has_plain_strings and columns.n_other_texts == 0:
        share_new_texts(work)
    return FEATURISED
