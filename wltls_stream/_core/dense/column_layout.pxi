# Which columns have axes in the index: every vector column, and the number columns that most records have.

cdef inline size_t axes_needed(const Featuriser* featuriser, const ColumnBinding* binding) noexcept nogil:
    return featuriser.record.cells[binding.first_cell].value.numbers.length if binding.kind == VECTOR else 1


cdef inline bint should_get_axis(const Column* column, const Context* context, const DensePlan* plan) noexcept nogil:
    """Return whether a number column should get an axis now. `column` is NULL if it is new."""
    if column == NULL or column.n_axes:  # The very first example's numbers get theirs on trial.
        return context.n_examples == 0
    # In a run of one label, a column must also have come in most of all the examples so far.
    if not plan.trusts_new_columns and 2 * column.n_values <= context.n_examples:
        return False
    return presence_after(column, context.n_examples + 1 - column.last_seen) >= tuning.MIN_PRESENCE


cdef Growth choose_new_axes(
    const Columns* columns, Featuriser* featuriser, const Context* context, const DensePlan* plan, bint with_numbers
) noexcept nogil:
    """Mark the record's columns that are to get axes, and return what they will add."""
    cdef Growth growth = Growth(axes=0, column_bytes=0)
    with_numbers = with_numbers and not columns.numbers_stay_sparse
    for i in range(featuriser.n_bindings):
        binding = featuriser.bindings + i
        if binding.kind == NUMBER:
            binding.gets_axes = with_numbers and should_get_axis(binding.column, context, plan)
        else:
            binding.gets_axes = binding.kind == VECTOR and binding.column == NULL
        if binding.gets_axes:
            growth.axes += axes_needed(featuriser, binding)
            growth.column_bytes += dense_column_bytes(&name_of(featuriser, binding).key, binding.kind)
    return growth


cdef bint commit_axes(
    DenseIndex* index, size_t n_axes, Columns* columns, Featuriser* featuriser, const Context* context
) noexcept nogil:
    """Extend the index to `n_axes` and to every class, give the marked columns axes, and return if any are new."""
    cdef size_t axis = index.n_axes
    if n_axes == 0:
        return False
    index_extend(index, n_axes, context.classes.id_bound)
    if axis == n_axes:
        return False
    if axis == 0:  # The index is new, and some of the ids may be those of removed classes.
        for i in range(context.classes.id_bound):
            bias_of(index, i)[0] = REMOVED_BIAS if context.classes.records[i].path == NO_PATH else UNSEEN_BIAS
    for i in range(featuriser.n_bindings):
        binding = featuriser.bindings + i
        if binding.gets_axes:
            if binding.kind == NUMBER:  # A new vector column has not been counted yet.
                count_column(columns, binding.column, -1)
                start_number_axis(axes_of(index) + axis, binding.column)
            binding.column.first_axis, binding.column.n_axes = axis, axes_needed(featuriser, binding)
            count_column(columns, binding.column, 1)
            axis += binding.column.n_axes
    return True


cdef void take_axes_from_numbers(Columns* columns, size_t max_values) noexcept nogil:
    """Make the number columns that have had at most so many values sparse again. Their axes stay, unused."""
    for i in range(columns.table.n):
        column = column_at(columns, i)
        if column.n_axes and column.kind == NUMBER and column.n_values <= max_values:
            count_column(columns, column, -1)
            column.first_axis = column.n_axes = 0
            count_column(columns, column, 1)


cdef void end_number_trial(DenseIndex* index, Columns* columns) noexcept nogil:
    """Take the axes from the first example's numbers that proved rare. If few are then in use, drop the index."""
    cdef size_t n_dense = columns.n_dense
    take_axes_from_numbers(columns, tuning.NUMBER_TRIAL_EXAMPLES // 2)
    if columns.n_dense == n_dense or columns.n_vectors:
        return
    if columns.n_dense < 2 or 2 * columns.n_dense < index.n_axes:
        take_axes_from_numbers(columns, tuning.NUMBER_TRIAL_EXAMPLES)
        index_free(index)
