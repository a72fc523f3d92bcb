from libc.string cimport memmove

from ..base.clock cimport evidence_kept
from ..state.tagging cimport MOST_COMMON
from ..store.classes cimport Class


cdef inline double size_of(const Model* model, int32_t entry) noexcept nogil:
    if entry == 0:
        return -1
    cdef const Class* record = &model.classes.records[entry - 1]
    return record.totals.examples * evidence_kept(&model.clock, record.epoch, record.totals.examples)


cdef inline int place_among(const int32_t* commonest, int32_t entry) noexcept nogil:
    """MOST_COMMON if it is not there."""
    cdef int i, from_end = 0
    for i in range(MOST_COMMON):
        from_end |= MOST_COMMON - i if commonest[i] == entry else 0
    return MOST_COMMON - from_end


cdef void raise_among_commonest(Model* model, int32_t owner) noexcept nogil:
    """After the tag has grown, it passes those that are now smaller."""
    cdef int32_t* commonest = model.tagging.commonest
    cdef int place = place_among(commonest, owner + 1)
    cdef double size = size_of(model, owner + 1)
    while place and size_of(model, commonest[place - 1]) < size:
        if place < MOST_COMMON:
            commonest[place] = commonest[place - 1]
        place -= 1
        commonest[place] = owner + 1


cdef void drop_from_commonest(Model* model, int32_t owner) noexcept nogil:
    cdef int32_t* commonest = model.tagging.commonest
    cdef int place = place_among(commonest, owner + 1)
    if place < MOST_COMMON:
        memmove(commonest + place, commonest + place + 1, 4 * (MOST_COMMON - 1 - place))
        commonest[MOST_COMMON - 1] = 0
