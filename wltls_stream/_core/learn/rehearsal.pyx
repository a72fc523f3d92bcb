from libc.math cimport sqrt

from ..base.clock cimport evidence_kept
from ..base.maths cimport random_below
from ..kernels.costs cimport EXPONENTIAL
from ..predict.decoding cimport find_margins, price_edges, rank_classes
from ..state.model cimport RIVALS
from ..state.work cimport Decoding
from ..store.classes cimport Class
from ..store.features cimport Feature
from ..store.sums cimport Posting, term_find
from .edges cimport adjust_edges, choose_edges

cdef double REHEARSAL_WEIGHT = 4


cdef void rehearse(Model* model, Work* work, int32_t owner, double weight) noexcept nogil:
    """Teach the edges a random other class again, from its sums on the features that have just been changed."""
    cdef int32_t other = random_below(&model.counters.random_state, model.classes.bound)
    cdef const Class* record = &model.classes.records[other]
    cdef double length = sqrt(record.totals.squares) * evidence_kept(&model.clock, record.epoch, record.totals.examples)
    cdef Feature** features = work.lookup.features
    cdef Decoding* decoding = &work.learning.rehearsal
    cdef Py_ssize_t i, n = 0
    cdef const Posting* positive
    cdef const Posting* negative
    cdef double value
    if other == owner or record.path < 0 or length < 1e-9:
        return
    for i in range(work.example.n):
        positive = term_find(features[i].terms[0], other)
        negative = term_find(features[i].terms[1], other)
        value = ((positive.total if positive else 0) - (negative.total if negative else 0)) / length
        decoding.inputs.rows[n] = &features[i].row
        decoding.inputs.values[n] = 0.958 * max(-1.0, min(value, 1.0))  # With the constant below, this is unit length.
        n += value * value > 1e-18
    if n == 0:
        return
    decoding.inputs.rows[n] = &model.constant.row
    decoding.inputs.values[n] = 0.287
    decoding.inputs.n = n + 1
    find_margins(model, decoding, model.paths.trellis.n_edges)
    price_edges(model, decoding, EXPONENTIAL, NULL)  # A loss in Python could fail, with the example half committed.
    rank_classes(model, decoding, RIVALS + 1)
    choose_edges(model, &work.learning.update, decoding, record.path)
    adjust_edges(model, &work.learning.update, &decoding.inputs, REHEARSAL_WEIGHT * min(weight, 1.0))
