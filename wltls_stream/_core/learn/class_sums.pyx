from ..base.memory cimport release
from ..base.platform cimport padded
from ..kernels.joint cimport Terms, holds
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..predict.shortlist cimport place_of
from ..state.work cimport Reservation
from ..store.sums cimport Term, term_bytes, term_move, term_reserve

cdef const Kernels* kernels = chosen_kernels()


cdef bint reserve_sums(const Model* model, Work* work, int32_t owner) noexcept nogil:
    cdef const Terms* terms = &work.listing.terms
    cdef const Shortlist* shortlist = &work.listing.shortlist
    cdef Py_ssize_t i, place = place_of(shortlist, owner), vectors = padded(shortlist.n) // 16
    cdef Reservation* reservations = work.learning.reservations
    cdef bint success = True
    cdef unsigned n_owners = max(model.classes.bound, owner + 1)
    for i in range(work.example.n if model.settings.rerank else 0):
        reservations[i].term = NULL
        if success and not (place >= 0 and holds(terms, i, vectors, place)):
            success = term_reserve(terms.terms[i], owner, n_owners, &reservations[i].term)
    return success


cdef void cancel_sums(const Model* model, Work* work) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(work.example.n if model.settings.rerank else 0):
        release(work.learning.reservations[i].term)


cdef void commit_sums(Model* model, Work* work, int32_t owner, double weight) noexcept nogil:
    cdef Py_ssize_t i
    cdef Reservation* reservations = work.learning.reservations
    cdef Terms* terms = &work.listing.terms
    cdef Term** term
    for i in range(work.example.n):
        if reservations[i].term:
            term = &work.lookup.features[i].terms[work.example.entries[i].value < 0]
            model.feature_bytes -= term_bytes(term[0])
            term_move(term, reservations[i].term)
            model.feature_bytes += term_bytes(term[0])
            terms.terms[i] = term[0]
    model.feature_bytes += kernels.add_to_sums(terms, owner, weight, &model.classes.records[owner].totals)
