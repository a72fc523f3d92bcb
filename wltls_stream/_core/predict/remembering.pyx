from ..state.work cimport MOST_REMEMBERED, TRUSTED_ALONE
from ..store.classes cimport MOST_NUMBERS
from ..store.prints cimport BUCKET, class_in, prints_find

cdef double MOST_SURPRISES = 0.3  # Past this share, it is usual for an example's tags to vary.


cdef void remember_tags(const Model* model, Recognition* seen) noexcept nogil:
    """If the example has been given other tags than at first and more than once, or the same often, find out which."""
    cdef uint64_t* found[BUCKET]
    cdef uint64_t total = 0
    cdef int32_t tag
    cdef int n, count = 0
    for n in range(seen.n):
        count += seen.counts[n] if seen.classes[n] == seen.latest else 0
    seen.n_tags, seen.trust = 0, 0
    if count < (2 if seen.n > 1 else <int>TRUSTED_ALONE):
        return
    if model.copying.surprises > MOST_SURPRISES or not model.settings.rerank:
        return
    for n in range(MOST_REMEMBERED + 1):
        if not prints_find(&model.prints, print_of_place(seen.latest, n), found):
            return
        tag = class_in(found[0][0])
        if <int32_t>(total % MOST_NUMBERS) == seen.latest:  # The table is a cache, so it can have lost a part.
            seen.n_tags, seen.trust = n, count / (seen.total + 0.5)
            return
        if n == MOST_REMEMBERED or tag >= model.classes.bound or model.classes.records[tag].path < 0:
            return
        seen.tags[n] = tag
        total += share_of_fingerprint(tag)
