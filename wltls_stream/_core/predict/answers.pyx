from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..kernels.selection cimport Candidates
from ..kernels.softmax cimport Shortlist, listed_chance
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport learning_depth
from ..state.work cimport Answers
from .decoding cimport rank_classes
from .shortlist cimport certain_places, is_latecomer, make_shortlist

cdef const Kernels* kernels = chosen_kernels()


cdef int best_class(const Model* model, Work* work) noexcept nogil:
    if model.settings.rerank:
        make_shortlist(model, work)
        return work.listing.shortlist.classes[work.listing.shortlist.best]
    rank_classes(model, &work.decoding, 1)
    return work.decoding.classes[0]


cdef double unlisted_probability(const Model* model, Work* work) noexcept nogil:
    make_shortlist(model, work)
    return (1 - listed_chance(&model.reranker, &work.listing.shortlist)) / model.classes.n


cdef Py_ssize_t best_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil:
    """Write up to k answers and their probabilities, best first. Past the shortlist the order is the trellis's."""
    cdef const Shortlist* shortlist = &work.listing.shortlist
    cdef Answers* answers = &work.answers
    cdef Candidates* places = &answers.places
    cdef Py_ssize_t i, place
    cdef int32_t odds
    k = min(k, model.classes.n)
    rank_classes(model, &work.decoding, max(k, learning_depth(model)))
    make_shortlist(model, work)
    for i in range(shortlist.n):
        memcpy(&odds, shortlist.odds + i, 4)
        places.costs[i] = 0x3F800000 - odds  # The bits of 1.0, which no odds exceed.
        places.ranks[i] = i
    places.n = shortlist.n
    kernels.put_in_order(places, &answers.sorter)
    cdef double listed = listed_chance(&model.reranker, shortlist), unlisted = unlisted_probability(model, work)
    for i in range(min(k, shortlist.n)):
        place = places.ranks[i]
        answers.classes[i] = shortlist.classes[place]
        answers.probabilities[i] = min(1.0, listed * shortlist.odds[place] / shortlist.total_odds + unlisted)
    place = certain_places(model)
    for i in range(shortlist.n, k):
        while is_latecomer(model, shortlist, work.decoding.classes[place]):
            place += 1
        answers.classes[i] = work.decoding.classes[place]
        answers.probabilities[i] = unlisted
        place += 1
    return k
