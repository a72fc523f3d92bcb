from libc.math cimport fabsf
from libc.string cimport memcpy

from ..base.clock cimport evidence_kept
from ..base.memory cimport grow
from ..base.platform cimport padded
from ..kernels.joint cimport Terms
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport learning_depth, vector_places
from ..state.tagging cimport MOST_COMMON
from ..state.work cimport Listing, is_vector_alone
from ..store.classes cimport answer_of
from ..store.features cimport Feature
from .chances cimport find_chances
from .decoding cimport path_cost, rank_classes
from .familiarity cimport recognise, take_prints
from .judging cimport judge_listed
from .neighbours cimport find_near, rank_by_vector, vector_cost

cdef const Kernels* kernels = chosen_kernels()


cdef void gather_terms(const Model* model, Work* work) noexcept nogil:
    cdef Terms* terms = &work.listing.terms
    cdef const Feature* feature
    cdef Py_ssize_t i
    terms.n = work.example.n
    for i in range(work.example.n):
        feature = work.lookup.features[i]
        terms.terms[i] = feature.terms[work.example.entries[i].value < 0]
        terms.sizes[i] = fabsf(work.decoding.inputs.values[i])
        terms.kept[i] = evidence_kept(&model.clock, feature.row.epoch, feature.examples)


cdef inline void list_also(Shortlist* shortlist, int32_t owner, Py_ssize_t length) noexcept nogil:
    if owner >= 0 and shortlist.n < length and place_of(shortlist, owner) < 0:
        shortlist.classes[shortlist.n] = owner
        shortlist.n += 1


cdef void list_remembered(const Model* model, Work* work, Py_ssize_t length) noexcept nogil:
    """The latest class is listed so that a correction always shows in the next prediction."""
    cdef int i
    list_also(&work.listing.shortlist, <int32_t>model.counters.latest_class - 1, length)
    for i in range(work.recognition.n_tags):
        list_also(&work.listing.shortlist, work.recognition.tags[i], length)
    for i in range(0 if model.tagging else work.recognition.n):
        list_also(&work.listing.shortlist, work.recognition.classes[i], length)


cdef void list_commonest(const Model* model, Shortlist* shortlist, Py_ssize_t length) noexcept nogil:
    """A common tag can be likely with no sign of it in the example."""
    cdef Py_ssize_t i
    for i in range(min(length // 8 + <Py_ssize_t>model.tagging.mean_tags, <Py_ssize_t>MOST_COMMON)):
        list_also(shortlist, model.tagging.commonest[i] - 1, length)


cdef void choose_by_terms(const Model* model, Work* work) noexcept nogil:
    cdef const int32_t* ranking = work.decoding.classes
    cdef Listing* listing = &work.listing
    cdef Shortlist* shortlist = &listing.shortlist
    cdef Py_ssize_t i, n, length = min(shortlist_length(model), model.classes.n)
    cdef int32_t owner
    shortlist.n = certain_places(model) if model.classes.n > length else length
    memcpy(shortlist.classes, ranking, 4 * shortlist.n)
    list_remembered(model, work, length)
    if model.tagging and shortlist.n < length:
        list_commonest(model, shortlist, length)
    if shortlist.n < length:
        n = kernels.nominate(&listing.terms, &listing.ballot, shortlist, length - shortlist.n)
        for i in range(n):
            owner = shortlist.classes[shortlist.n] = listing.ballot.nominees.ranks[i]
            shortlist.n += not (model.classes.n_lingering and model.classes.records[owner].laps)
    i = certain_places(model)
    while shortlist.n < length:
        shortlist.classes[shortlist.n] = ranking[i]
        shortlist.n += not is_latecomer(model, shortlist, ranking[i])
        i += 1


cdef void choose_by_vector(const Model* model, Work* work) noexcept nogil:
    cdef Shortlist* shortlist = &work.listing.shortlist
    cdef Py_ssize_t i, n = min(vector_places(model), model.classes.n)
    find_near(model, &work.sighting, &work.sighting.point)
    if is_vector_alone(work):
        shortlist.n = n
        memcpy(shortlist.classes, work.sighting.near, 4 * n)
        list_remembered(model, work, shortlist_length(model))
        if model.tagging:
            list_commonest(model, shortlist, shortlist_length(model))
    elif shortlist.n < model.classes.n:
        for i in range(n):
            list_also(shortlist, work.sighting.near[i], model.classes.n)


cdef void list_best(const Model* model, Work* work) noexcept nogil:
    if not is_vector_alone(work):
        choose_by_terms(model, work)
    if work.sighting.is_present:
        choose_by_vector(model, work)
    judge_listed(model, work, not work.sighting.is_present)
    find_chances(model, work)


cdef const int32_t* ranking_of(const Model* model, Work* work, Py_ssize_t k) noexcept nogil:
    """At least k classes, in the order from which the shortlist starts."""
    if is_vector_alone(work):
        return rank_by_vector(model, &work.sighting, k)
    rank_classes(model, &work.decoding, k)
    return work.decoding.classes


cdef double ranking_cost(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    if is_vector_alone(work):
        return vector_cost(model, &work.sighting, owner)
    return path_cost(model, &work.decoding, owner)


cdef void make_shortlist(const Model* model, Work* work) noexcept nogil:
    if work.listing.shortlist.n:
        return
    take_prints(model, work)
    if model.settings.rerank:
        gather_terms(model, work)
    if not is_vector_alone(work):
        rank_classes(model, &work.decoding, learning_depth(model))
    recognise(model, &work.recognition)
    if model.classes.n:
        list_best(model, work)


cdef void list_unrecognised(const Model* model, Work* work) noexcept nogil:
    """The same for terms that are to be taken for new ones. It needs the reranker and a class."""
    work.recognition.n, work.sighting.is_present = 0, False
    gather_terms(model, work)
    rank_classes(model, &work.decoding, learning_depth(model))
    list_best(model, work)


cdef int32_t likeliest_part(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    """Of a class and those that were merged into it, the one that fits the example best learns it."""
    cdef const Shortlist* shortlist = work.listing.verdict
    cdef int32_t part = owner
    cdef float best = -1
    cdef Py_ssize_t i
    for i in range(shortlist.n if model.classes.n_merged else 0):
        if answer_of(&model.classes, shortlist.classes[i]) == owner and shortlist.odds[i] > best:
            part, best = shortlist.classes[i], shortlist.odds[i]
    return part


cdef bint list_these(const Model* model, Work* work, Py_ssize_t n) noexcept nogil:
    """Score the n classes that the caller has put on the shortlist. It must empty that before anything is learned."""
    cdef Listing* listing = &work.listing
    if not grow(<void**>&listing.terms.holders, &listing.holders_capacity, padded(n) // 8 * work.example.n):
        return False
    listing.shortlist.n = n
    take_prints(model, work)
    recognise(model, &work.recognition)
    if model.settings.rerank:
        gather_terms(model, work)
    judge_listed(model, work, False)
    find_chances(model, work)
    return True
