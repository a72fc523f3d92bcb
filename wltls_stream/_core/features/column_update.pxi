# What the columns learn from a record that was just featurised. `reserve_columns` makes every allocation, so that
# `commit_columns` cannot fail.

cdef bint reserve_column(ColumnBinding* binding, const Name* name) noexcept nogil:
    """Make room for one more number in the column's sample, and copy a new column's name."""
    cdef unsigned n
    if binding.column:
        n = binding.column.n_sampled
        if binding.kind != NUMBER or n == MAX_SAMPLED or capacity_for(n + 1) == capacity_for(n):
            return True
        return resize(<void**>&binding.column.sample, capacity_for(n + 1) * sizeof(double))
    binding.key = name.key
    binding.sample = <double*>allocate(sizeof(double)) if binding.kind == NUMBER else NULL
    if (binding.sample or binding.kind != NUMBER) and own_key(&binding.key):
        return True
    release(binding.sample)
    return False


cdef bint reserve_columns(Columns* columns, Featuriser* work) noexcept nogil:
    """Reserve all that the record's columns need. After a failure there is nothing to cancel."""
    cdef Py_ssize_t i, n_new = 0
    for i in range(work.n_bindings):
        n_new += work.bindings[i].column == NULL
    if n_new and not table_reserve(&columns.table, n_new, sizeof(Column)):
        return False
    for i in range(work.n_bindings):
        if not reserve_column(work.bindings + i, name_of(work, work.bindings + i)):
            cancel_columns(work, i)
            return False
    return True


cdef void cancel_columns(Featuriser* work, Py_ssize_t n_bindings) noexcept nogil:
    """Free what was reserved for the new columns among the first `n_bindings`."""
    for i in range(n_bindings):
        if work.bindings[i].column == NULL:
            release_key(&work.bindings[i].key)
            release(work.bindings[i].sample)


cdef void commit_columns(Columns* columns, Featuriser* work, const Context* context) noexcept nogil:
    """Add the new columns, and update each column's statistics. `context.n_examples` must include this record."""
    cdef double memory = 1 / max(context.forgetting, 1e-18)
    for i in range(work.n_bindings):
        binding = work.bindings + i
        column = binding.column
        if column:
            count_column(columns, column, -1)
        else:
            column = binding.column = <Column*>table_add(&columns.table, binding.hash)
            column.key = binding.key
            column.kind, column.text_role, column.sample = binding.kind, binding.text_role, binding.sample
        if binding.kind == NUMBER and column.n_axes == 0:
            column.presence = presence_after(column, context.n_examples - column.last_seen)
        column.n_values += 1
        column.last_seen = context.n_examples
        column.id_budget = id_budget_after(binding)
        if binding.kind == NUMBER:
            sample_number(column, work.record.cells[binding.first_cell].value.number, memory)
        if binding.kind != VECTOR or column.n_axes:  # A new vector column is counted when it gets its axes.
            count_column(columns, column, 1)


cdef void drop_column(Columns* columns, size_t index) noexcept nogil:
    cdef Column* column = column_at(columns, index)
    count_column(columns, column, -1)
    release(column.sample)
    release_key(&column.key)
    table_remove(&columns.table, index)


cdef void columns_free(Columns* columns) noexcept nogil:
    for i in range(columns.table.n):
        release(column_at(columns, i).sample)
        release_key(&column_at(columns, i).key)
    table_free(&columns.table)
