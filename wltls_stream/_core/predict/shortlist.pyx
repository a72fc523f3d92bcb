from libc.math cimport fabsf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..store.classes cimport Class
from ..base.clock cimport evidence_kept
from ..store.features cimport Feature
from ..kernels.joint cimport LOG_EXAMPLES, MARGIN, MOST_NOMINEES, N_JOINT, ROOT_COSINE, TIGHTNESS
from ..state.model cimport learning_depth, shortlist_length
from ..base.platform cimport padded, prefetch
from ..kernels.rerank cimport Shortlist, listed_chance
from .scoring cimport rank_classes
from ..kernels.search cimport Candidates
from ..kernels.table cimport Kernels, chosen_kernels
from ..graph.trellis cimport MAX_SLICES, path_edges

cdef const Kernels* kernels = chosen_kernels()


cdef inline Py_ssize_t certain_places(const Model* model) noexcept nogil:
    """How many of the trellis's best are always listed. The other places go to nominees first."""
    return shortlist_length(model) - min(model.settings.rerank // 4, MOST_NOMINEES)


cdef inline bint is_latecomer(const Model* model, const Shortlist* shortlist, int32_t owner) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint found = False
    for i in range(certain_places(model), shortlist.n):
        found |= shortlist.classes[i] == owner
    return found


cdef void gather_terms(const Model* model, Work* work) noexcept nogil:
    cdef const Feature* feature
    cdef Py_ssize_t i
    work.terms.n = work.example.n
    for i in range(work.example.n):
        feature = work.features[i]
        work.terms.terms[i] = feature.terms[work.example.entries[i].value < 0]
        work.terms.sizes[i] = fabsf(work.inputs.values[i])
        work.terms.kept[i] = evidence_kept(&model.clock, feature.row.epoch, feature.examples)


cdef void choose_classes(const Model* model, Work* work) noexcept nogil:
    cdef Shortlist* shortlist = &work.shortlist
    cdef Py_ssize_t i, n, length = min(shortlist_length(model), work.n_ranked)
    cdef int32_t latest = <int32_t>model.counters.latest_class - 1
    shortlist.n = certain_places(model) if model.classes.n > length else length
    for i in range(shortlist.n):
        shortlist.classes[i] = work.ranking[i]
        latest = -1 if work.ranking[i] == latest else latest
    if shortlist.n < length and latest >= 0:  # So a correction always shows in the next prediction.
        shortlist.classes[shortlist.n] = latest
        shortlist.n += 1
    if shortlist.n < length:
        n = kernels.nominate(&work.terms, &work.ballot, shortlist, length - shortlist.n)
        memcpy(shortlist.classes + shortlist.n, work.ballot.nominees.ranks, 4 * n)
        shortlist.n += n
    i = certain_places(model)
    while shortlist.n < length:
        shortlist.classes[shortlist.n] = work.ranking[i]
        shortlist.n += not is_latecomer(model, shortlist, work.ranking[i])
        i += 1
    for i in range(length, padded(length)):
        shortlist.classes[i] = shortlist.classes[0]


cdef void describe_classes(const Model* model, Work* work) noexcept nogil:
    """Write what `joint_features` expects of its caller."""
    cdef Shortlist* shortlist = &work.shortlist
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
            margin += work.margins[edges[j]]
        kept = evidence_kept(&model.clock, record.epoch, record.totals.examples)
        shortlist.joint[MARGIN][i] = margin / n_edges
        shortlist.joint[LOG_EXAMPLES][i] = min(record.totals.examples * kept, 1e30)
        shortlist.joint[ROOT_COSINE][i] = min(record.totals.total * kept, 1e30)
        shortlist.joint[TIGHTNESS][i] = min(record.totals.squares * kept * kept, 1e38)


cdef void make_shortlist(const Model* model, Work* work) noexcept nogil:
    cdef Shortlist* shortlist = &work.shortlist
    cdef Py_ssize_t i
    cdef float excess
    if shortlist.n:
        return
    if model.settings.rerank:
        gather_terms(model, work)
    if model.classes.n == 0:
        return
    rank_classes(model, work, learning_depth(model))
    if model.settings.rerank:
        choose_classes(model, work)
        describe_classes(model, work)
        shortlist.n_joint = N_JOINT
        kernels.joint_features(&work.terms, shortlist)
    else:  # The one feature is the path's cost.
        shortlist.n = min(shortlist_length(model), work.n_ranked)
        shortlist.n_joint = 1
        for i in range(shortlist.n):
            shortlist.classes[i] = work.ranking[i]
            memcpy(&excess, work.search.found.costs + i, 4)
            shortlist.joint[0][i] = -min(excess, <float>1e4)
    kernels.score_shortlist(&model.reranker, shortlist)


cdef int best_class(const Model* model, Work* work) noexcept nogil:
    if model.settings.rerank:
        make_shortlist(model, work)
        return work.shortlist.classes[work.shortlist.best]
    rank_classes(model, work, 1)
    return work.ranking[0]


cdef double unlisted_probability(const Model* model, Work* work) noexcept nogil:
    make_shortlist(model, work)
    return (1 - listed_chance(&model.reranker, &work.shortlist)) / model.classes.n


cdef Py_ssize_t best_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil:
    """Write up to k answers and their probabilities, best first. Past the shortlist the order is the trellis's."""
    cdef const Shortlist* shortlist = &work.shortlist
    cdef Candidates* order = &work.search.found
    cdef Py_ssize_t i
    cdef int32_t odds
    k = min(k, model.classes.n)
    rank_classes(model, work, max(k, learning_depth(model)))
    make_shortlist(model, work)
    for i in range(shortlist.n):
        memcpy(&odds, shortlist.odds + i, 4)
        order.costs[i] = 0x3F800000 - odds  # The bits of 1.0, which no odds exceed.
        order.ranks[i] = i
    order.n = shortlist.n
    kernels.put_in_order(order, &work.search.spare)
    cdef double listed = listed_chance(&model.reranker, shortlist), unlisted = unlisted_probability(model, work)
    for i in range(min(k, shortlist.n)):
        work.answers[i] = shortlist.classes[order.ranks[i]]
        work.probabilities[i] = min(1.0, listed * shortlist.odds[order.ranks[i]] / shortlist.total_odds + unlisted)
    cdef Py_ssize_t place = certain_places(model)
    for i in range(shortlist.n, k):
        while is_latecomer(model, shortlist, work.ranking[place]):
            place += 1
        work.answers[i] = work.ranking[place]
        work.probabilities[i] = unlisted
        place += 1
    return k
