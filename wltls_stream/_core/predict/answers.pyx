from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..kernels.selection cimport Candidates
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport learning_depth
from ..state.work cimport Answers, Chances, is_vector_alone
from ..store.classes cimport NO_CLASS, n_labels
from ..store.results cimport find_cut
from .chances cimport chance_at
from .decoding cimport rank_classes
from .shortlist cimport certain_places, is_latecomer, make_shortlist, place_of, ranking_of

cdef const Kernels* kernels = chosen_kernels()


cdef Cut cut_for(const Model* model, double precision) noexcept nogil:
    """A steady share of repeats is part of the traffic. A file that is learned again says nothing of what will come."""
    cdef bint is_replay = model.totals.repeats > 0.75 or model.totals.recorded_repeats > model.totals.repeats + 0.1
    cdef Cut cut = find_cut(&model.results, &model.fresh_results if is_replay else NULL, precision)
    if model.tagging == NULL:
        return cut
    if model.tagging.recorded_tags < 30:  # One example brings many answers, but little evidence.
        return Cut(has_evidence=False, confidence=INFINITY, coverage=0, hits=0)
    cut.coverage = max(0.0, min(cut.hits / model.tagging.recorded_tags, 1.0))
    return cut


cdef int best_class(const Model* model, Work* work, double cut) noexcept nogil:
    """NO_CLASS if its probability is below the cut."""
    if model.settings.rerank or model.classes.n_merged or cut or work.sighting.is_present or model.tagging:
        make_shortlist(model, work)
        if chance_at(&work.chances, work.chances.best) < cut:
            return NO_CLASS
        return work.chances.classes[work.chances.best]
    rank_classes(model, &work.decoding, 1)
    return work.decoding.classes[0]


cdef double unlisted_probability(const Model* model, Work* work) noexcept nogil:
    make_shortlist(model, work)
    return work.chances.unlisted


cdef Py_ssize_t best_listed(Work* work, Py_ssize_t k, double cut=0) noexcept nogil:
    """Write up to k answers from the shortlist that reach the cut, and their probabilities, best first."""
    cdef const Chances* chances = &work.chances
    cdef Answers* answers = &work.answers
    cdef Candidates* places = &answers.places
    cdef Py_ssize_t i
    cdef int32_t bits
    places.n = 0
    for i in range(work.listing.shortlist.n):
        memcpy(&bits, chances.shares + i, 4)
        places.costs[places.n], places.ranks[places.n] = 0x7F000000 - bits, i
        places.n += chances.classes[i] != NO_CLASS and chance_at(chances, i) >= cut
    kernels.put_in_order(places, &answers.sorter)
    for i in range(min(k, places.n)):
        answers.classes[i] = chances.classes[places.ranks[i]]
        answers.probabilities[i] = chance_at(chances, places.ranks[i])
    return min(k, places.n)


cdef bint is_answered(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    """Whether a class past the certain places is merged, or has its label on the shortlist."""
    cdef Py_ssize_t i
    cdef const Shortlist* shortlist = &work.listing.shortlist
    cdef bint found = is_latecomer(model, shortlist, owner) or is_vector_alone(work) and place_of(shortlist, owner) >= 0
    for i in range(shortlist.n if model.classes.n_merged else 0):
        found |= work.chances.classes[i] == owner or model.classes.records[owner].heir != 0
    return found


cdef Py_ssize_t best_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil:
    """The same for k answers. Past the shortlist the order is the trellis's, or the space's."""
    cdef Py_ssize_t i, place = 0 if is_vector_alone(work) else certain_places(model)
    cdef const int32_t* ranking
    k = min(k, n_labels(&model.classes))
    if not (model.classes.n_merged or is_vector_alone(work)):  # Then one search serves both.
        rank_classes(model, &work.decoding, max(k, learning_depth(model)))
    make_shortlist(model, work)
    for i in range(best_listed(work, k), k):
        ranking = ranking_of(model, work, k + model.classes.n_merged)
        while is_answered(model, work, ranking[place]):
            place += 1
        work.answers.classes[i] = ranking[place]
        work.answers.probabilities[i] = work.chances.unlisted
        place += 1
    return k
