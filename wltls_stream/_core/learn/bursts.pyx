from libc.math cimport sqrt
from libc.stdint cimport uint64_t

from ..store.classes cimport Class
from ..base.clock cimport evidence_kept
from .edges cimport adjust_edges, choose_edges
from ..kernels.joint cimport N_JOINT, first_weight
from ..kernels.losses cimport EXPONENTIAL
from ..base.maths cimport random_below
from ..state.model cimport RIVALS, Counters, margin_offset
from ..predict.scoring cimport rank_classes
from ..kernels.table cimport Kernels, chosen_kernels
from ..store.sums cimport Posting, term_find

cdef const Kernels* kernels = chosen_kernels()
cdef double REHEARSAL_WEIGHT = 4


cdef bint notice_burst(Model* model, int32_t owner, double weight) noexcept nogil:
    """It is a burst while most labels come back far sooner than their overall frequency predicts."""
    cdef Counters* counters = &model.counters
    cdef Class* record = &model.classes.records[owner]
    cdef uint64_t run = counters.run if counters.latest_class == <uint64_t>owner + 1 else 0
    cdef double gap = counters.examples - record.last_seen
    cdef bint is_new = record.last_seen == 0
    cdef int feature
    counters.latest_class = owner + 1
    counters.run = run + 1
    record.last_seen = counters.examples
    if is_new:
        return False
    # The current run is left out of both counts, or a long one would come to look normal.
    cdef double own = record.totals.examples / weight - run + 1
    cdef double overall = model.totals.examples / weight - 1 - run + (3 if run else 0)
    model.totals.burstiness += 0.1 * ((gap <= 64 and 2 * gap * own < overall) - model.totals.burstiness)
    if model.totals.burstiness < 1e-30:
        model.totals.burstiness = 0
    if model.totals.burstiness <= 0.7:
        return False
    counters.bursts += 1
    # The less the shared weights have learned outside bursts, the quicker they return to their start.
    cdef double pull = 0.5 / (counters.examples - counters.bursts + 1)
    for feature in range(N_JOINT):
        model.reranker.weights[feature] += pull * (first_weight(feature) - model.reranker.weights[feature])
    return True


cdef void rehearse(Model* model, Work* work, int32_t owner, double weight) noexcept nogil:
    """Teach the edges a random other class again, from its sums on the features that have just been changed."""
    cdef int32_t other = random_below(&model.counters.random_state, model.classes.bound)
    cdef const Class* record = &model.classes.records[other]
    cdef double length = sqrt(record.totals.squares) * evidence_kept(&model.clock, record.epoch, record.totals.examples)
    cdef Py_ssize_t i, n = 0
    cdef const Posting* positive
    cdef const Posting* negative
    cdef double value
    if other == owner or record.path < 0 or length < 1e-9:
        return
    for i in range(work.example.n):
        positive = term_find(work.features[i].terms[0], other)
        negative = term_find(work.features[i].terms[1], other)
        value = ((positive.total if positive else 0) - (negative.total if negative else 0)) / length
        work.inputs.rows[n] = &work.features[i].row
        work.inputs.values[n] = 0.958 * max(-1.0, min(value, 1.0))  # With the constant below, this is unit length.
        n += value * value > 1e-18
    if n == 0:
        return
    work.inputs.rows[n] = &model.constant.row
    work.inputs.values[n] = 0.287
    work.inputs.n = n + 1
    kernels.compute_margins(&work.inputs, margin_offset(model), work.edge_room, work.margins)
    # Always this loss: one in Python could fail, and by now the example is half committed.
    kernels.edge_costs(EXPONENTIAL, work.margins, &model.paths, work.costs)
    work.search.costs = work.costs
    kernels.viterbi(&work.search)
    work.n_ranked = 0
    rank_classes(model, work, RIVALS + 1)
    choose_edges(model, work, other, record.path)
    adjust_edges(model, work, REHEARSAL_WEIGHT * min(weight, 1.0))
