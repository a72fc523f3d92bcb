from libc.stdint cimport uint8_t

from ..base.maths cimport natural_log
from ..kernels.softmax cimport Shortlist
from ..predict.chances cimport chance_at
from ..predict.shortlist cimport place_of
from ..state.model cimport PRINT_KINDS
from ..state.tagging cimport TagCounts, usual_cut
from ..state.work cimport Truth
from ..store.classes cimport NO_CLASS, Class, answer_of
from ..store.results cimport Results, add_result, count_result, fade_results, results_kept

cdef double COLLAPSE = 8  # The alarm weighs whether a class is right so many times less often than it claims.
cdef double LOUD = 18
cdef double RECORDED = 0.02  # A tag that is less likely than this is no answer at any precision.


cdef inline void average(double* share, double hit, double window) noexcept nogil:
    share[0] += (hit - share[0]) / window
    share[0] = share[0] if share[0] > 1e-20 else 0


cdef inline void follow(float* share, uint8_t* n, bint hit) noexcept nogil:
    cdef double wide = share[0]
    n[0] += n[0] < CLASS_WINDOW
    average(&wide, hit, n[0])
    share[0] = wide


cdef void count_example(Model* model, const Work* work, bint is_right, double listed_share) noexcept nogil:
    cdef bint is_repeat = work.learning.worth.is_repeat
    model.counters.judged += 1
    model.counters.repeats += is_repeat and work.recognition.kind < PRINT_KINDS
    cdef double with_tags = min(model.tagging.mean_tags, 1.0) if model.tagging else 1  # Only those tell of recall.
    average(&model.totals.recall, listed_share, max(with_tags * min(<double>model.counters.examples, 1e3), 1.0))
    average(&model.totals.accuracy, is_right, min(<double>model.counters.judged, 1e3))
    average(&model.totals.repeats, is_repeat, min(<double>model.counters.judged, 1e3))


cdef void keep_score(Model* model, const Work* work, int32_t owner, bint in_burst) noexcept nogil:
    cdef int32_t answer = work.chances.classes[work.chances.best] if work.listing.shortlist.n else NO_CLASS
    cdef Class* record = &model.classes.records[answer_of(&model.classes, owner)]
    cdef bint is_right = answer == answer_of(&model.classes, owner), is_repeat = work.learning.worth.is_repeat
    count_example(model, work, is_right, place_of(&work.listing.shortlist, owner) >= 0)
    record.rows += record.rows < 0xFFFFFFFFU
    follow(&record.recall, &record.n_recalled, is_right)
    if answer == NO_CLASS:
        return
    follow(&model.classes.records[answer].precision, &model.classes.records[answer].n_answered, is_right)
    if not in_burst:
        add_result(&model.results, chance_at(&work.chances, work.chances.best), is_right)
        average(&model.totals.recorded_repeats, is_repeat, min(<double>model.counters.judged, 3e3))
        if not is_repeat:
            add_result(&model.fresh_results, chance_at(&work.chances, work.chances.best), is_right)


cdef TagCounts score_tags(Model* model, const Work* work) noexcept nogil:
    """Follow the precision of each tag that was chosen, and the recall of each that was given."""
    cdef const Truth* truth = &work.learning.truth
    cdef TagCounts counts = TagCounts(hits=0, chosen=0, given=truth.n)
    cdef double cut = usual_cut(model.tagging)
    cdef Class* record
    cdef Py_ssize_t i, place
    cdef int32_t label
    for i in range(work.listing.shortlist.n):
        if work.chances.classes[i] != NO_CLASS and chance_at(&work.chances, i) >= cut:
            record = &model.classes.records[work.chances.classes[i]]
            follow(&record.precision, &record.n_answered, truth.marks.targets[i] != 0)
            counts.chosen += 1
            counts.hits += truth.marks.targets[i] != 0
    for i in range(truth.n):
        label, place = answer_of(&model.classes, truth.tags[i].owner), truth.tags[i].place
        while place > 0 and work.chances.classes[place] != label:  # The first of its parts has the label's chance.
            place -= 1
        record = &model.classes.records[label]
        record.rows += record.rows < 0xFFFFFFFFU
        follow(&record.recall, &record.n_recalled, place >= 0 and chance_at(&work.chances, place) >= cut)
    return counts


cdef void record_tags(Results* results, const Work* work) noexcept nogil:
    cdef Py_ssize_t i
    fade_results(results)
    for i in range(work.listing.shortlist.n):
        if work.chances.classes[i] != NO_CLASS and chance_at(&work.chances, i) >= RECORDED:
            count_result(results, chance_at(&work.chances, i), work.learning.truth.marks.targets[i] != 0)


cdef void keep_tag_score(Model* model, const Work* work, bint in_burst) noexcept nogil:
    """An example counts as right if its likeliest tag is one of its own, or it has none and none was chosen."""
    cdef const Truth* truth = &work.learning.truth
    cdef TagCounts own = score_tags(model, work)
    cdef TagCounts* counts = &model.tagging.counts
    cdef bint is_right = work.listing.shortlist.n and truth.marks.targets[work.chances.best] != 0
    cdef double kept = 0.999, listed = 0
    cdef Py_ssize_t i
    for i in range(truth.n):
        listed += truth.tags[i].place >= 0
    listed = listed / truth.n if truth.n else model.totals.recall
    count_example(model, work, is_right if truth.n else own.chosen == 0, listed)
    if in_burst or work.listing.shortlist.n == 0:
        return
    record_tags(&model.results, work)
    model.tagging.recorded_tags = model.tagging.recorded_tags * results_kept() + truth.n + 1e-20
    average(&model.totals.recorded_repeats, work.learning.worth.is_repeat, min(<double>model.counters.judged, 3e3))
    if not work.learning.worth.is_repeat:
        record_tags(&model.fresh_results, work)
        counts.hits = kept * counts.hits + own.hits + 1e-20
        counts.chosen = kept * counts.chosen + own.chosen + 1e-20
        counts.given = kept * counts.given + own.given + 1e-20


cdef bint sounds_alarm(Model* model, const Work* work, Py_ssize_t place, bint is_right) noexcept nogil:
    """Page's CUSUM test on a class that the reranker chose."""
    cdef const Shortlist* verdict = work.listing.verdict
    cdef Class* record = &model.classes.records[verdict.classes[place]]
    cdef double claim = min(verdict.listed * verdict.odds[place] / verdict.total_odds, 0.9)
    cdef double evidence = natural_log(1 / COLLAPSE if is_right else (1 - claim / COLLAPSE) / (1 - claim))
    if work.learning.worth.is_repeat and not is_right:  # One example, however often it comes, is not the class.
        return False
    record.alarm = max(0.0, min(record.alarm + evidence, 2 * LOUD))
    return record.alarm > LOUD


cdef int32_t drifting_class(Model* model, const Work* work, int32_t owner) noexcept nogil:
    """The class that the reranker chose, once its alarm is loud."""
    cdef int32_t chosen = work.listing.verdict.classes[work.listing.verdict.best]
    cdef bint is_right = answer_of(&model.classes, chosen) == answer_of(&model.classes, owner)
    return chosen if sounds_alarm(model, work, work.listing.verdict.best, is_right) else NO_CLASS


cdef int32_t drifting_tag(Model* model, const Work* work) noexcept nogil:
    cdef const Shortlist* verdict = work.listing.verdict
    cdef double cut = usual_cut(model.tagging)
    cdef int32_t drifting = NO_CLASS
    cdef Py_ssize_t i
    for i in range(verdict.n):
        if verdict.odds[i] >= cut and sounds_alarm(model, work, i, work.learning.truth.marks.targets[i] != 0):
            drifting = verdict.classes[i]
    return drifting
