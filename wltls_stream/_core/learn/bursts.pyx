from libc.stdint cimport uint64_t

from ..state.model cimport Counters
from ..store.classes cimport Class


cdef bint notice_burst(Model* model, int32_t owner, const Worth* worth) noexcept nogil:
    """It is a burst while most labels come back far sooner than their overall frequency predicts."""
    cdef Counters* counters = &model.counters
    cdef Class* record = &model.classes.records[owner]
    cdef uint64_t run = counters.run if counters.latest_class == <uint64_t>owner + 1 else 0
    cdef double gap = counters.examples - record.last_seen
    cdef bint is_new = record.last_seen == 0
    counters.latest_class = owner + 1
    counters.run = run + (not worth.is_left_out)
    record.last_seen = counters.examples
    if is_new or worth.is_left_out:  # Neither says anything of the labels' order.
        counters.bursts += is_bursting(model)
        return is_bursting(model)
    # The current run is left out of both counts, or a long one would come to look normal.
    cdef double own = (record.totals.examples / worth.weight if model.settings.rerank else record.rows) - run + 1
    cdef double overall = model.totals.examples / worth.weight - 1 if model.settings.rerank else counters.judged
    overall += (3.0 if run else 0.0) - run
    model.totals.burstiness += 0.1 * ((gap <= 64 and 2 * gap * own < overall) - model.totals.burstiness)
    if model.totals.burstiness < 1e-30:
        model.totals.burstiness = 0
    if model.totals.burstiness <= bursty():
        return False
    counters.bursts += 1
    return True
