from .bursts cimport notice_burst, rehearse
from ..store.classes cimport Class
from ..base.clock cimport evidence_kept
from ..base.maths cimport natural_log
from ..base.memory cimport release
from ..kernels.rerank cimport Shortlist, listed_chance
from ..kernels.table cimport Kernels, chosen_kernels
from ..store.sums cimport Term, term_bytes, term_move, term_reserve

cdef const Kernels* kernels = chosen_kernels()
cdef double HEAVIEST_STEP = 100  # A gradient step is no sum: a huge weight must not throw it off for good.


cdef bint reserve_sums(const Model* model, Work* work, int32_t owner) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint success = True
    cdef unsigned n_owners = max(model.classes.bound, owner + 1)
    for i in range(work.example.n if model.settings.rerank else 0):
        work.reservations[i].term = NULL
        success = success and term_reserve(work.terms.terms[i], owner, n_owners, &work.reservations[i].term)
    return success


cdef void cancel_sums(const Model* model, Work* work) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(work.example.n if model.settings.rerank else 0):
        release(work.reservations[i].term)


cdef void commit_sums(Model* model, Work* work, int32_t owner, double weight) noexcept nogil:
    cdef Py_ssize_t i
    cdef Term** term
    for i in range(work.example.n):
        if work.reservations[i].term:
            term = &work.features[i].terms[work.example.entries[i].value < 0]
            model.feature_bytes -= term_bytes(term[0])
            term_move(term, work.reservations[i].term)
            model.feature_bytes += term_bytes(term[0])
            work.terms.terms[i] = term[0]
    model.feature_bytes += kernels.add_to_sums(&work.terms, owner, weight, &model.classes.records[owner].totals)


cdef void catch_up_class(const Model* model, Class* record) noexcept nogil:
    cdef double kept = evidence_kept(&model.clock, record.epoch, record.totals.examples)
    record.epoch = model.clock.epoch
    record.totals.examples *= kept
    record.totals.total *= kept
    record.totals.squares *= kept * kept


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


cdef void teach_reranker(Model* model, Work* work, int32_t owner, double weight) noexcept nogil:
    """The last step of a commit. The work's margins and ranking are lost."""
    cdef const Shortlist* shortlist = &work.shortlist
    cdef Py_ssize_t place = teach_listing(model, shortlist, owner, weight)
    cdef double step = min(weight, HEAVIEST_STEP)
    if not model.settings.rerank:
        if place >= 0:
            kernels.step_reranker(&model.reranker, shortlist, place, step)
            model.reranker.weights[0] = max(model.reranker.weights[0], 1e-3)  # The order must stay the loss's.
        return
    catch_up_class(model, &model.classes.records[owner])
    cdef bint in_burst = notice_burst(model, owner, weight)
    commit_sums(model, work, owner, weight)
    if place >= 0:
        kernels.step_corrections(&work.terms, shortlist, place, step)
    if in_burst:
        rehearse(model, work, owner, weight)
    elif place >= 0:
        kernels.step_reranker(&model.reranker, shortlist, place, step)
        kernels.step_bonuses(&work.terms, shortlist, place, step)
