from ..base.memory cimport release
from ..base.platform cimport padded
from ..kernels.joint cimport Terms, holds
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..predict.shortlist cimport place_of
from ..state.work cimport Reservation, Tag, Truth
from ..store.classes cimport ClassTotals
from ..store.features cimport Feature
from ..store.sums cimport Term, term_bytes, term_find, term_move, term_reserve, term_reserve_many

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


cdef bint reserve_tag_sums(const Model* model, Work* work) noexcept nogil:
    """The tags must have their classes, in the order of their numbers."""
    cdef const Terms* terms = &work.listing.terms
    cdef const Truth* truth = &work.learning.truth
    cdef const Tag* tag
    cdef Py_ssize_t i, j, vectors = padded(work.listing.shortlist.n) // 16
    cdef Reservation* reservations = work.learning.reservations
    cdef bint is_held, success = True
    cdef unsigned n_more
    cdef int32_t highest
    for i in range(work.example.n if model.settings.rerank else 0):
        reservations[i].term, n_more, highest = NULL, 0, 0
        for j in range(truth.n):
            tag = truth.tags + j
            if tag.place >= 0:
                is_held = holds(terms, i, vectors, tag.place)
            else:
                is_held = term_find(terms.terms[i], tag.owner) != NULL
            n_more, highest = n_more + (not is_held), highest if is_held else tag.owner
        if success:
            success = term_reserve_many(terms.terms[i], n_more, highest, model.classes.bound, &reservations[i].term)
    return success


cdef void cancel_sums(const Model* model, Work* work) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(work.example.n if model.settings.rerank else 0):
        release(work.learning.reservations[i].term)


cdef void move_terms(Model* model, Work* work) noexcept nogil:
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


cdef void commit_sums(Model* model, Work* work, int32_t owner, double weight) noexcept nogil:
    move_terms(model, work)
    cdef ClassTotals* totals = &model.classes.records[owner].totals
    model.feature_bytes += kernels.add_to_sums(&work.listing.terms, owner, weight, totals, True)


cdef void commit_tag_sums(Model* model, Work* work, double weight) noexcept nogil:
    """A tag's share of a term's total is then the chance of the tag, given the term."""
    cdef Terms* terms = &work.listing.terms
    cdef const Feature* feature
    cdef Term* term
    cdef Py_ssize_t i
    cdef int32_t owner
    cdef bint is_first
    move_terms(model, work)
    for i in range(work.example.n):
        term, feature = terms.terms[i], work.lookup.features[i]
        if term:  # A feature can have come often, with no tag, before it gets a term.
            is_first = term.n == 0 and not (feature.terms[0] and feature.terms[1])
            term.totals.total += terms.sizes[i] * (feature.examples if is_first else weight)
    for i in range(work.learning.truth.n):
        owner = work.learning.truth.tags[i].owner
        model.feature_bytes += kernels.add_to_sums(terms, owner, weight, &model.classes.records[owner].totals, False)
