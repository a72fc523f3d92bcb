from libc.math cimport fabsf
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from ..base.clock cimport evidence_kept
from ..base.memory cimport grow
from ..base.platform cimport padded, prefetch
from ..graph.trellis cimport MAX_SLICES, path_edges
from ..kernels.joint cimport LOG_EXAMPLES, N_JOINT, PATH_SCORE, Terms
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport learning_depth
from ..state.work cimport Listing, Recognition
from ..store.classes cimport Class
from ..store.features cimport Feature
from .chances cimport find_chances
from .decoding cimport path_cost, rank_classes
from .familiarity cimport recognise, take_prints

cdef const Kernels* kernels = chosen_kernels()
cdef float YOUTH_PENALTY = 1.3  # For each factor of e by which a class is smaller than is usual.
cdef float TAKEN_BACK = 0.3  # And this much of what the shared weights would give it for being so small.
cdef float SETTLING = 2000  # Examples. The shared weights learn in that time what such a class is worth.
cdef double GROWN_UP = 4.2  # The logarithm of a size that is never held against a class.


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


cdef void choose_classes(const Model* model, Work* work) noexcept nogil:
    cdef const int32_t* ranking = work.decoding.classes
    cdef const Recognition* seen = &work.recognition
    cdef Listing* listing = &work.listing
    cdef Shortlist* shortlist = &listing.shortlist
    cdef Py_ssize_t i, n, length = min(shortlist_length(model), model.classes.n)
    cdef int32_t latest = <int32_t>model.counters.latest_class - 1
    shortlist.n = certain_places(model) if model.classes.n > length else length
    for i in range(shortlist.n):
        shortlist.classes[i] = ranking[i]
        latest = -1 if ranking[i] == latest else latest
    if shortlist.n < length and latest >= 0:  # So a correction always shows in the next prediction.
        shortlist.classes[shortlist.n] = latest
        shortlist.n += 1
    for i in range(seen.n):
        if shortlist.n < length and place_of(shortlist, seen.classes[i]) < 0:
            shortlist.classes[shortlist.n] = seen.classes[i]
            shortlist.n += 1
    if shortlist.n < length:
        n = kernels.nominate(&listing.terms, &listing.ballot, shortlist, length - shortlist.n)
        memcpy(shortlist.classes + shortlist.n, listing.ballot.nominees.ranks, 4 * n)
        shortlist.n += n
    i = certain_places(model)
    while shortlist.n < length:
        shortlist.classes[shortlist.n] = ranking[i]
        shortlist.n += not is_latecomer(model, shortlist, ranking[i])
        i += 1


cdef void describe_classes(const Model* model, Shortlist* shortlist, const float* margins) noexcept nogil:
    """Write what `joint_features` expects of its caller, and in the priors' place how long ago each class came."""
    cdef const Class* record
    cdef int32_t edges[MAX_SLICES + 1]
    cdef Py_ssize_t i
    cdef int j, n_edges
    cdef float margin
    cdef double kept
    for i in range(shortlist.n):
        prefetch(&model.classes.records[shortlist.classes[i]])
        prefetch(&model.classes.records[shortlist.classes[i]].path)
    for i in range(padded(shortlist.n)):
        record = &model.classes.records[shortlist.classes[i]]
        n_edges = path_edges(&model.paths.trellis, record.path, edges)
        margin = 0
        for j in range(n_edges):
            margin += margins[edges[j]]
        kept = evidence_kept(&model.clock, record.epoch, record.totals.examples)
        shortlist.joint[PATH_SCORE][i] = margin / n_edges
        shortlist.priors[i] = <int64_t>(model.counters.examples - record.last_seen)
        shortlist.examples[i] = min(record.totals.examples * kept, 1e30)
        shortlist.totals[i] = min(record.totals.total * kept, 1e30)
        shortlist.squares[i] = min(record.totals.squares * kept * kept, 1e38)


cdef void score_by_sums(const Model* model, Work* work) noexcept nogil:
    cdef Shortlist* shortlist = &work.listing.shortlist
    cdef float settling = SETTLING, usual = min(model.totals.usual_size, GROWN_UP)
    cdef float penalty = YOUTH_PENALTY + TAKEN_BACK * max(0.0, -model.reranker.weights[LOG_EXAMPLES])
    cdef Py_ssize_t i
    for i in range(shortlist.n, padded(shortlist.n)):
        shortlist.classes[i] = shortlist.classes[0]
    describe_classes(model, shortlist, work.decoding.margins)
    shortlist.n_joint = N_JOINT
    kernels.joint_features(&work.listing.terms, shortlist)
    cdef const float* sizes = shortlist.joint[LOG_EXAMPLES]
    cdef float* priors = shortlist.priors
    penalty *= settling
    for i in range(padded(shortlist.n)):
        priors[i] = penalty / (settling + priors[i]) * min(<float>0, sizes[i] - usual)


cdef void list_best(const Model* model, Work* work) noexcept nogil:
    cdef Shortlist* shortlist = &work.listing.shortlist
    cdef Py_ssize_t i
    cdef float excess
    if model.settings.rerank:
        choose_classes(model, work)
        score_by_sums(model, work)
    else:  # The one feature is the path's cost.
        shortlist.n = min(shortlist_length(model), model.classes.n)
        shortlist.n_joint = 1
        for i in range(shortlist.n):
            shortlist.classes[i] = work.decoding.classes[i]
            memcpy(&excess, work.decoding.search.found.costs + i, 4)
            shortlist.joint[PATH_SCORE][i] = -min(excess, <float>1e4)
    kernels.score_shortlist(&model.reranker, shortlist)
    find_chances(model, work)


cdef void make_shortlist(const Model* model, Work* work) noexcept nogil:
    if work.listing.shortlist.n:
        return
    take_prints(model, work)
    if model.settings.rerank:
        gather_terms(model, work)
    rank_classes(model, &work.decoding, learning_depth(model))
    recognise(model, &work.recognition)
    if model.classes.n:
        list_best(model, work)


cdef void list_unrecognised(const Model* model, Work* work) noexcept nogil:
    """The same for an example that is to be taken for a new one. It needs the reranker and a class."""
    gather_terms(model, work)
    rank_classes(model, &work.decoding, learning_depth(model))
    work.recognition.n = 0
    list_best(model, work)


cdef bint list_these(const Model* model, Work* work, Py_ssize_t n) noexcept nogil:
    """Score the n classes that the caller has put on the shortlist. It must empty that before anything is learned."""
    cdef Listing* listing = &work.listing
    cdef Shortlist* shortlist = &listing.shortlist
    cdef float* scores = shortlist.joint[PATH_SCORE]
    cdef double cheapest = 1e300
    cdef Py_ssize_t i
    if not grow(<void**>&listing.terms.holders, &listing.holders_capacity, padded(n) // 8 * work.example.n):
        return False
    shortlist.n = n
    take_prints(model, work)
    recognise(model, &work.recognition)
    if model.settings.rerank:
        gather_terms(model, work)
        score_by_sums(model, work)
    else:
        shortlist.n_joint = 1
        for i in range(n):
            cheapest = min(cheapest, path_cost(model, &work.decoding, shortlist.classes[i]))
        for i in range(n):
            scores[i] = -min(path_cost(model, &work.decoding, shortlist.classes[i]) - cheapest, 1e4)
    kernels.score_shortlist(&model.reranker, shortlist)
    find_chances(model, work)
    return True
