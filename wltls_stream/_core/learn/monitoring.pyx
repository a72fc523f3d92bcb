from libc.stdint cimport uint8_t

from ..base.maths cimport natural_log
from ..predict.chances cimport chance_at
from ..predict.shortlist cimport place_of
from ..state.model cimport PRINT_KINDS
from ..store.classes cimport NO_CLASS, Class, answer_of
from ..store.results cimport add_result

cdef double COLLAPSE = 8  # The alarm weighs whether a class is right so many times less often than it claims.
cdef double LOUD = 18


cdef inline void average(double* share, bint hit, double window) noexcept nogil:
    share[0] += (hit - share[0]) / window
    share[0] = share[0] if share[0] > 1e-20 else 0


cdef inline void follow(float* share, uint8_t* n, bint hit) noexcept nogil:
    cdef double wide = share[0]
    n[0] += n[0] < CLASS_WINDOW
    average(&wide, hit, n[0])
    share[0] = wide


cdef void keep_score(Model* model, const Work* work, int32_t owner, bint in_burst) noexcept nogil:
    cdef bint is_repeat = work.learning.worth.is_repeat, is_listed = place_of(&work.listing.shortlist, owner) >= 0
    cdef int32_t answer = work.chances.classes[work.chances.best] if work.listing.shortlist.n else NO_CLASS
    cdef Class* record = &model.classes.records[answer_of(&model.classes, owner)]
    cdef bint is_right = answer == answer_of(&model.classes, owner)
    model.counters.judged += 1
    model.counters.repeats += is_repeat and work.recognition.kind < PRINT_KINDS
    cdef double judged = model.counters.judged
    average(&model.totals.recall, is_listed, min(<double>model.counters.examples, 1e3))
    average(&model.totals.accuracy, is_right, min(judged, 1e3))
    average(&model.totals.repeats, is_repeat, min(judged, 1e3))
    record.rows += record.rows < 0xFFFFFFFFU
    follow(&record.recall, &record.n_recalled, is_right)
    if answer == NO_CLASS:
        return
    follow(&model.classes.records[answer].precision, &model.classes.records[answer].n_answered, is_right)
    if not in_burst:
        add_result(&model.results, chance_at(&work.chances, work.chances.best), is_right)
        average(&model.totals.recorded_repeats, is_repeat, min(judged, 3e3))
        if not is_repeat:
            add_result(&model.fresh_results, chance_at(&work.chances, work.chances.best), is_right)


cdef int32_t drifting_class(Model* model, const Work* work, int32_t owner) noexcept nogil:
    """Page's CUSUM test on the class that the reranker chose. Returns that class once its alarm is loud."""
    cdef int32_t chosen = work.listing.verdict.classes[work.listing.verdict.best]
    cdef Class* record = &model.classes.records[chosen]
    cdef double claim = min(work.listing.verdict.listed / work.listing.verdict.total_odds, 0.9)
    cdef bint is_right = answer_of(&model.classes, chosen) == answer_of(&model.classes, owner)
    cdef double evidence = natural_log(1 / COLLAPSE if is_right else (1 - claim / COLLAPSE) / (1 - claim))
    if work.learning.worth.is_repeat and not is_right:  # One example, however often it comes, is not the class.
        return NO_CLASS
    record.alarm = max(0.0, min(record.alarm + evidence, 2 * LOUD))
    return chosen if record.alarm > LOUD else NO_CLASS
