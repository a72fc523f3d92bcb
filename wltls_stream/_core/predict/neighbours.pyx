from libc.math cimport sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memmove, memset

from ..base.platform cimport prefetch, prefetch_bytes
from ..kernels.selection cimport Candidates
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport mean_share
from ..state.model cimport vector_places
from ..state.work cimport SCANNED_AT_ONCE
from ..store.space cimport (
    KEPT_RIVALS, LINKS, NARROW, bias_of, lift_height, links_of, mean_of, profile_of, weights_of,
)

cdef const Kernels* kernels = chosen_kernels()
cdef float HOPELESS = 3  # A score this far below the best.

cdef enum:
    NARROWEST_BEAM = 64
    WIDEST_BEAM = 1024
    FEWEST_TRIED = 24
    AT_ONCE = 256

cdef struct Query:
    const Space* space
    const Point* point
    bint by_mean  # And not by the classes' vectors.


cdef float mean_cosine(const Space* space, const Point* point, int32_t owner) noexcept nogil:
    cdef float dot = kernels.dot_floats(mean_of(space, owner), point.standard, space.stride)
    return (dot / lift_height() + lift_height()) * point.lift * profile_of(space, owner).mean_unit


cdef void price(const Query* query, const int32_t* classes, Py_ssize_t n, int32_t* costs) noexcept nogil:
    """A cost is the bits of a float that is not negative."""
    cdef float scores[AT_ONCE]
    cdef float ceiling = 1 if query.by_mean else 256, zero = 0
    cdef Py_ssize_t first, i, m
    for first in range(0, n, 256):
        m = min(n - first, <Py_ssize_t>AT_ONCE)
        if query.by_mean:
            for i in range(m):
                scores[i] = bias_of(query.space, classes[first + i])[0]
                if profile_of(query.space, classes[first + i]).examples:
                    scores[i] = mean_cosine(query.space, query.point, classes[first + i])
        else:
            kernels.score_classes(query.space, query.point, classes + first, m, scores)
        for i in range(m):
            scores[i] = max(zero, ceiling - scores[i])
        memcpy(costs + first, scores, 4 * m)


cdef void scan(const Query* query, Sighting* sighting, Py_ssize_t k, int32_t step) noexcept nogil:
    """Find the k best of every `step`-th class."""
    cdef Candidates* found = &sighting.found
    cdef int32_t* ranks
    cdef int32_t i, n, first = 0
    found.n = 0
    while first < query.space.n_rows:
        n, ranks = min((query.space.n_rows - first + step - 1) // step, <int>SCANNED_AT_ONCE), found.ranks + found.n
        for i in range(n):
            ranks[i] = first + i * step
        price(query, ranks, n, found.costs + found.n)
        found.n += n
        first += n * step
        if found.n > k or first >= query.space.n_rows:
            kernels.keep_cheapest(found, &sighting.sorter, k)


cdef inline bint visit(uint8_t* visited, int32_t owner) noexcept nogil:
    """Whether this is the first time."""
    cdef bint is_new = not visited[owner >> 3] >> (owner & 7) & 1
    visited[owner >> 3] |= 1 << (owner & 7)
    return is_new


cdef Py_ssize_t insert(Candidates* beam, uint8_t* is_open, int32_t cost, int32_t owner) noexcept nogil:
    """In place of the beam's last. Returns where it went."""
    cdef Py_ssize_t middle, low = 0, high = beam.n - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cost < beam.costs[middle] else (middle + 1, high)
    memmove(beam.costs + low + 1, beam.costs + low, 4 * (beam.n - 1 - low))
    memmove(beam.ranks + low + 1, beam.ranks + low, 4 * (beam.n - 1 - low))
    memmove(is_open + low + 1, is_open + low, beam.n - 1 - low)
    beam.costs[low], beam.ranks[low], is_open[low] = cost, owner, True
    return low


cdef inline float cost_at(const Candidates* beam, Py_ssize_t place) noexcept nogil:
    cdef float cost
    memcpy(&cost, beam.costs + place, 4)
    return cost


cdef void follow_links(const Query* query, Sighting* sighting, Py_ssize_t width) noexcept nogil:
    """Start from an even sample, and try the links of the best `width` classes so far until the rest are hopeless."""
    cdef const Space* space = query.space
    cdef Candidates* beam = &sighting.found
    cdef uint8_t is_open[WIDEST_BEAM]
    cdef int32_t fresh[LINKS]
    cdef int32_t costs[LINKS]
    cdef Py_ssize_t i, n, at = 0
    cdef float hopeless = HOPELESS / mean_share() if query.by_mean else HOPELESS
    scan(query, sighting, width, <int32_t>(sqrt(space.n_rows) / 2))
    memset(is_open, True, beam.n)
    memset(sighting.visited, 0, space.n_rows // 8 + 1)
    for i in range(beam.n):
        visit(sighting.visited, beam.ranks[i])
    while at < beam.n and (at < FEWEST_TRIED or cost_at(beam, at) < cost_at(beam, 0) + hopeless):
        is_open[at], n = False, 0
        for i in range(LINKS):
            fresh[n] = links_of(space, beam.ranks[at])[i]
            n += visit(sighting.visited, fresh[n])
        for i in range(n):
            prefetch_bytes(weights_of(space, fresh[i]), min(2 * space.stride, <size_t>256))
            prefetch(bias_of(space, fresh[i]))
        price(query, fresh, n, costs)
        for i in range(n):
            if costs[i] < beam.costs[beam.n - 1]:
                at = min(at, insert(beam, is_open, costs[i], fresh[i]))
                prefetch_bytes(links_of(space, fresh[i]), 4 * LINKS)
        while at < beam.n and not is_open[at]:
            at += 1


cdef void search(const Model* model, Sighting* sighting, Query query, Py_ssize_t k) noexcept nogil:
    """Leave k classes in `sighting.found`, best first. There must be so many."""
    cdef Py_ssize_t width = max(<Py_ssize_t>NARROWEST_BEAM, min(<Py_ssize_t>sqrt(model.classes.n), WIDEST_BEAM))
    sighting.n_ranked = 0
    if model.classes.n > SCANNED_AT_ONCE and k <= width:
        follow_links(&query, sighting, width)
        if model.classes.records[sighting.found.ranks[k - 1]].path >= 0:  # Removed classes come last.
            return
    scan(&query, sighting, k, 1)


cdef void find_near(const Model* model, Sighting* sighting, const Point* point) noexcept nogil:
    """The classes to list and to learn against. In a narrow space, every second one is chosen by its mean."""
    cdef Py_ssize_t i, j, n = 0, k = min(max(vector_places(model), KEPT_RIVALS + 1), model.classes.n)
    cdef int32_t* near = sighting.near
    cdef int32_t owner
    search(model, sighting, Query(space=&model.space, point=point, by_mean=False), k)
    memcpy(near, sighting.found.ranks, 4 * k)
    sighting.n_near = k
    if model.space.n_axes >= NARROW or k == model.classes.n:
        return
    memcpy(near + k, near, 4 * k)
    search(model, sighting, Query(space=&model.space, point=point, by_mean=True), k)
    for i in range(k):
        sighting.visited[near[k + i] >> 3] = sighting.visited[sighting.found.ranks[i] >> 3] = 0
    for j in range(2 * k):
        owner = near[k + j // 2] if j % 2 else sighting.found.ranks[j // 2]
        if n < k and visit(sighting.visited, owner):
            near[n] = owner
            n += 1


cdef inline Query own_query(const Model* model, const Sighting* sighting) noexcept nogil:
    return Query(space=&model.space, point=&sighting.point, by_mean=model.space.n_axes < NARROW)


cdef const int32_t* rank_by_vector(const Model* model, Sighting* sighting, Py_ssize_t k) noexcept nogil:
    k = min(k, model.classes.n)
    if sighting.n_ranked != k:
        search(model, sighting, own_query(model, sighting), k)
        sighting.n_ranked = k
    return sighting.found.ranks


cdef double vector_cost(const Model* model, const Sighting* sighting, int32_t owner) noexcept nogil:
    cdef Query query = own_query(model, sighting)
    cdef int32_t cost
    price(&query, &owner, 1, &cost)
    return cost
