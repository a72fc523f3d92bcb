from ..base.maths cimport natural_log
from ..kernels.softmax cimport Shortlist, listed_chance
from ..kernels.table cimport Kernels, chosen_kernels

cdef const Kernels* kernels = chosen_kernels()
cdef double HEAVIEST_STEP = 100  # A gradient step is no sum: a huge weight must not throw it off for good.


cdef Py_ssize_t teach_listing(Model* model, const Shortlist* shortlist, int32_t owner, double weight) noexcept nogil:
    """Learn the chance that the right class is listed, and return its place, or -1."""
    cdef Py_ssize_t i, place = -1
    for i in range(shortlist.n):
        place = i if shortlist.classes[i] == owner else place
    model.totals.recall += ((place >= 0) - model.totals.recall) / min(<double>model.counters.examples, 1e3)
    if shortlist.n == 0:
        return -1
    cdef double surprise = 0.02 * min(weight, 10.0) * ((place >= 0) - listed_chance(&model.reranker, shortlist))
    model.reranker.listed_intercept += surprise
    model.reranker.listed_slope -= surprise * natural_log(shortlist.total_odds)
    return place


cdef void teach_reranker(Model* model, Listing* listing, int32_t owner, double weight, bint in_burst) noexcept nogil:
    """By now the example must be in its class's sums."""
    cdef const Shortlist* shortlist = &listing.shortlist
    cdef Py_ssize_t place = teach_listing(model, shortlist, owner, weight)
    cdef double step = min(weight, HEAVIEST_STEP)
    if place < 0:
        return
    if not in_burst:
        kernels.step_reranker(&model.reranker, shortlist, place, step)
    if not model.settings.rerank:
        model.reranker.weights[0] = max(model.reranker.weights[0], 1e-3)  # The order must stay the loss's.
        return
    kernels.step_corrections(&listing.terms, shortlist, place, step)
    if not in_burst:
        kernels.step_bonuses(&listing.terms, shortlist, place, step)
