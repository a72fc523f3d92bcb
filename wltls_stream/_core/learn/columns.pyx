from libc.stdlib cimport qsort

from ..base.memory cimport allocate, capacity_for, release, resize
from ..columns.numbers cimport sample_number
from ..store.columns cimport MOST_SAMPLED, NUMBER, VECTOR, Column, column_at, count_column, discount_column
from ..store.table cimport own_key, release_key, table_add, table_drop, table_reserve
from .placing cimport presence_with

# A column goes on taking new codes if one in REWARD comes again. The trickle lets one that has stopped find out.
cdef double REWARD = 16
cdef double TRICKLE = 1.0 / 256
cdef double MOST_CREDIT = 1024


cdef int compare_uses(const void* a, const void* b) noexcept nogil:
    return ((<const Use*>a).hash > (<const Use*>b).hash) - ((<const Use*>a).hash < (<const Use*>b).hash)


cdef void sort_uses(Featuriser* work) noexcept nogil:
    """So that the order of a record's keys leaves no trace."""
    qsort(work.uses, work.n_uses, sizeof(Use), compare_uses)


cdef bint reserve_column(Use* use, const Name* name) noexcept nogil:
    cdef unsigned n = use.column.n_sampled if use.column else 0
    if use.column:
        if use.kind != NUMBER or n == MOST_SAMPLED or capacity_for(n + 1) == capacity_for(n):
            return True
        return resize(<void**>&use.column.sample, 8 * capacity_for(n + 1))
    use.key = name.key
    use.sample = <double*>allocate(8) if use.kind == NUMBER else NULL
    if (use.sample or use.kind != NUMBER) and own_key(&use.key):
        return True
    release(use.sample)
    return False


cdef bint reserve_columns(Model* model, Featuriser* work) noexcept nogil:
    """After a failure there is nothing to cancel."""
    cdef Py_ssize_t i, n_new = 0
    for i in range(work.n_uses):
        n_new += work.uses[i].column == NULL
    if n_new and not table_reserve(&model.columns.table, n_new):
        return False
    if n_new > 1:
        sort_uses(work)
    for i in range(work.n_uses):
        if not reserve_column(work.uses + i, name_of(work, work.uses + i)):
            cancel_columns(work, i)
            return False
    return True


cdef void cancel_columns(Featuriser* work, Py_ssize_t n_uses) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n_uses):
        if work.uses[i].column == NULL:
            release_key(&work.uses[i].key)
            release(work.uses[i].sample)


cdef void commit_columns(Model* model, Featuriser* work, double weight) noexcept nogil:
    cdef double memory = 1 / max(model.settings.forgetting, 1e-18)
    cdef Column* column
    cdef Use* use
    cdef Py_ssize_t i
    cdef bint has_recurred
    for i in range(work.n_uses):
        use = work.uses + i
        column = use.column
        if column:
            discount_column(&model.columns, column)
        else:
            column = use.column = <Column*>table_add(&model.columns.table, use.key, use.hash)
            column.kind, column.standing, column.sample = use.kind, use.standing, use.sample
        if use.kind == NUMBER and column.length == 0:
            column.presence = presence_with(column, model.counters.examples - column.last_seen)
        column.values += 1
        column.last_seen = model.counters.examples
        # Random words of a few digits meet twice by chance, so a word has to come a third time.
        has_recurred = 0 < use.returned < 1.5 * weight or 1.5 * weight <= use.word_returned < 2.5 * weight
        column.credit = use.credit - use.new_codes + TRICKLE + REWARD * has_recurred
        column.credit = max(-MOST_CREDIT, min(column.credit, MOST_CREDIT))
        if use.kind == NUMBER:
            sample_number(column, work.record.cells[use.first].value.number, memory)
        if use.kind != VECTOR or column.length:  # A new vector is counted once it has its axes.
            count_column(&model.columns, column)


cdef void drop_column(Model* model, size_t number) noexcept nogil:
    cdef Column* column = column_at(&model.columns, number)
    discount_column(&model.columns, column)
    release(column.sample)
    table_drop(&model.columns.table, number)
