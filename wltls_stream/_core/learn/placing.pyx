from ..base.memory cimport allocate, release
from ..columns.featuriser cimport Featuriser, Use
from ..kernels.softmax cimport Reranker
from ..kernels.vectors cimport N_VECTOR_JOINT
from ..state.model cimport (
    BY_BOTH, BY_VECTOR, DONE, N_BOTH_JOINT, NO_MEMORY, TOO_WIDE, TRIAL, Growth, least_with, start_reranker,
)
from ..state.work cimport sighting_reserve
from ..store.columns cimport NUMBER, VECTOR, column_at, count_column, discount_column, placed_size
from ..store.space cimport (
    MOST_NUMBER_AXES, axes_of, bias_of, removed_bias, space_extend, space_free, space_reserve, stride_for, unseen_bias,
)
from .bursts cimport is_bursting
from .columns cimport name_of, sort_uses
from .scale cimport start_axis

cdef float SETTLED = 32  # The presence at which a number column is placed.


cdef inline size_t length_of(const Featuriser* work, const Use* use) noexcept nogil:
    return work.record.cells[use.first].value.numbers.length if use.kind == VECTOR else 1


cdef inline bint is_usual_number(const Model* model, const Use* use) noexcept nogil:
    """The first example's are on trial, so that a few examples are enough to learn from."""
    cdef const Column* column = use.column
    if use.kind != NUMBER or model.counters.sparse_numbers:
        return False
    if column == NULL or column.length:
        return model.counters.examples == 0
    if is_bursting(model) and 2 * column.values <= model.counters.examples:  # It may belong to the burst's class.
        return False
    return presence_with(column, model.counters.examples + 1 - column.last_seen) >= SETTLED


cdef Growth choose(const Model* model, Featuriser* work, bint with_numbers) noexcept nogil:
    cdef Growth growth = Growth(axes=0, bytes=0)
    cdef Use* use
    cdef Py_ssize_t i
    for i in range(work.n_uses):
        use = work.uses + i
        use.is_placing = use.kind == VECTOR and use.column == NULL or with_numbers and is_usual_number(model, use)
        if use.is_placing:
            growth.axes += length_of(work, use)
            growth.bytes += placed_size(&name_of(work, use).key, use.kind)
    return growth


cdef bint is_within(const Model* model, Growth growth, int32_t n_classes, size_t budget) noexcept nogil:
    return model.settings.budget == 0 or least_with(model, &model.paths.trellis, n_classes, growth) <= budget


cdef Growth plan_growth(const Model* model, Featuriser* work, int32_t n_classes) noexcept nogil:
    """Numbers do well enough as sparse features if there is only one, or too little room."""
    cdef Growth vectors, both = choose(model, work, True)
    if both.axes == 0:
        return both
    vectors = choose(model, work, False)
    cdef size_t n_axes = model.space.n_axes + both.axes
    if n_axes == 1 or n_axes - model.columns.vector_axes - vectors.axes > MOST_NUMBER_AXES:
        return vectors
    return choose(model, work, True) if is_within(model, both, n_classes, model.settings.budget // 2) else vectors


cdef Status reserve_axes(Model* model, Work* work, int32_t n_classes) noexcept nogil:
    """Also a row for each class. There is never anything to cancel."""
    cdef Growth growth = plan_growth(model, &work.featuriser, n_classes)
    cdef size_t n_axes = model.space.n_axes + growth.axes
    work.learning.keeping.n_axes = n_axes
    work.learning.keeping.has_vector = work.sighting.is_present or growth.axes > 0
    if growth.axes == 0 and (n_axes == 0 or n_classes == model.space.n_rows):
        return DONE
    if growth.axes:
        if not is_within(model, growth, n_classes, model.settings.budget):
            return TOO_WIDE
        sort_uses(&work.featuriser)
        model.judges = model.judges if model.judges else <Reranker*>allocate(2 * sizeof(Reranker))
        if model.judges == NULL or not sighting_reserve(&work.sighting, stride_for(n_axes), n_classes):
            return NO_MEMORY
    return DONE if space_reserve(&model.space, n_axes, n_classes) else NO_MEMORY


cdef bint commit_axes(Model* model, Work* work) noexcept nogil:
    """The columns must have been committed. Returns whether there are new axes."""
    cdef size_t before = model.space.n_axes, axis = before
    cdef Use* use
    cdef Py_ssize_t i
    if work.learning.keeping.n_axes == 0:
        return False
    if before == 0:
        start_reranker(model.judges + <int>BY_VECTOR, BY_VECTOR, N_VECTOR_JOINT)
        start_reranker(model.judges + <int>BY_BOTH, BY_BOTH, N_BOTH_JOINT)
    space_extend(&model.space, work.learning.keeping.n_axes, model.classes.bound)
    for i in range(model.classes.bound if before == 0 else 0):
        bias_of(&model.space, i)[0] = unseen_bias() if model.classes.records[i].path >= 0 else removed_bias()
    for i in range(work.featuriser.n_uses if model.space.n_axes > before else 0):
        use = work.featuriser.uses + i
        if use.is_placing:
            if use.kind == NUMBER:
                discount_column(&model.columns, use.column)
                start_axis(axes_of(&model.space) + axis, use.column)
            use.column.axis, use.column.length = axis, length_of(&work.featuriser, use)
            count_column(&model.columns, use.column)
            axis += use.column.length
    return axis > before


cdef void unplace_numbers(Model* model, size_t most_values) noexcept nogil:
    cdef Column* column
    cdef size_t i
    for i in range(model.columns.table.n):
        column = column_at(&model.columns, i)
        if column.length and column.kind == NUMBER and column.values <= most_values:
            discount_column(&model.columns, column)
            column.axis = column.length = 0
            count_column(&model.columns, column)


cdef void end_trial(Model* model) noexcept nogil:
    """Numbers that proved rare leave their axes unused. If those are most of the space, it goes."""
    cdef size_t n_placed = model.columns.n_placed
    unplace_numbers(model, TRIAL // 2)
    if model.columns.n_placed == n_placed or model.columns.n_vectors:
        return
    if model.columns.n_placed < 2 or 2 * model.columns.n_placed < model.space.n_axes:
        unplace_numbers(model, TRIAL)
        space_free(&model.space)
        release(model.judges)
        model.judges = NULL
