from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from ..state.model cimport Counters
from ..store.classes cimport NO_CLASS, Class


cdef inline uint64_t run_of(const Model* model, int32_t owner) noexcept nogil:
    return model.counters.run if model.counters.latest_class == <uint64_t>owner + 1 else 0


cdef inline double earlier_examples(const Model* model, int32_t owner, const Worth* worth) noexcept nogil:
    cdef const Class* record = &model.classes.records[owner]
    return (record.totals.examples / worth.weight if model.settings.rerank else record.rows) - run_of(model, owner) + 1


cdef bint notice_burst(Model* model, int32_t owner, const Worth* worth, Py_ssize_t n_tags) noexcept nogil:
    """It is a burst while most labels come back far sooner than their overall frequency predicts."""
    cdef Counters* counters = &model.counters
    cdef Class* record = &model.classes.records[owner]
    cdef uint64_t run = run_of(model, owner)
    # The current run is left out of both counts, or a long one would come to look normal.
    cdef double gap = counters.examples - record.last_seen, own = n_tags * earlier_examples(model, owner, worth)
    cdef bint is_new = record.last_seen == 0
    counters.latest_class = owner + 1
    counters.run = run + (not worth.is_left_out)
    record.last_seen = counters.examples
    if is_new or worth.is_left_out:  # Neither says anything of the labels' order.
        counters.bursts += is_bursting(model)
        return is_bursting(model)
    cdef double overall = model.totals.examples / worth.weight - 1 if model.settings.rerank else counters.judged
    overall += (3.0 if run else 0.0) - run
    model.totals.burstiness += 0.1 * ((gap <= 64 and 2 * gap * own < overall) - model.totals.burstiness)
    if model.totals.burstiness < 1e-30:
        model.totals.burstiness = 0
    if model.totals.burstiness <= bursty():
        return False
    counters.bursts += 1
    return True


cdef bint notice_tag_burst(Model* model, const Truth* truth, const Worth* worth) noexcept nogil:
    """By the tag whose return is the most surprising. The more tags there are, the more so it has to be."""
    cdef Py_ssize_t i
    cdef int32_t owner, lead = NO_CLASS
    cdef uint64_t last_seen
    cdef double chance, least = INFINITY
    for i in range(truth.n):
        owner = truth.tags[i].owner
        last_seen = model.classes.records[owner].last_seen
        chance = (model.counters.examples - last_seen) * earlier_examples(model, owner, worth) if last_seen else 1e300
        if chance < least:
            lead, least = owner, chance
    if truth.n == 0:  # It ends a run, or a rare tag would seem to come many times in a row.
        model.counters.latest_class = model.counters.run = 0
    cdef bint in_burst = is_bursting(model) if lead == NO_CLASS else notice_burst(model, lead, worth, truth.n)
    for i in range(truth.n):
        model.classes.records[truth.tags[i].owner].last_seen = model.counters.examples
    return in_burst
