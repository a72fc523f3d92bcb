from ..kernels.softmax cimport Shortlist
from ..predict.familiarity cimport copy_rate, count_of
from ..predict.shortlist cimport place_of
from ..state.model cimport Copying, spare_budget
from ..state.work cimport Recognition, Worth
from ..store.classes cimport answer_of
from ..store.prints cimport BUCKET, MOST_COUNT, MOST_PRINTS, prints_add, prints_allocate, prints_bytes, prints_move

cdef double HEAVIEST_STEP = 3  # A gradient step is no sum: a huge weight must not throw it off for good.
cdef double COPY_WEIGHT = 0.01
# Between these shares of surprises, repeats go from being copies to being how the stream is.
cdef double FEW_SURPRISES = 0.2, MANY_SURPRISES = 0.4
cdef double STALE = 0.6  # Past this share of copies, the rest are probably copies that were not recognised.


cdef double copy_chance(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    """That a repeat was copied from its earlier labels, rather than drawn as the reranker expects."""
    cdef const Recognition* seen = &work.recognition
    cdef const Shortlist* shortlist = &work.listing.shortlist
    cdef Py_ssize_t place = place_of(shortlist, owner)
    cdef double rate = max(0.02, min(copy_rate(model, seen), 0.999)), copied = rate * count_of(seen, owner) / seen.total
    cdef double anew = (1 - work.chances.listed) / model.classes.n
    if place >= 0:
        anew += work.chances.listed * shortlist.odds[place] / shortlist.total_odds
    return copied / (copied + (1 - rate) * anew)


cdef double coincidence(const Model* model, const Work* work) noexcept nogil:
    """The share of the example's arrivals that would be expected if its features came independently."""
    cdef double expected = model.totals.examples, unit = 1 / max(model.totals.examples, 1e-12)
    cdef Py_ssize_t i
    if work.example.n < 4:  # So few say nothing about their independence.
        return 0
    for i in range(work.example.n):
        expected *= max(0.0, min((work.lookup.features[i].examples - model.totals.mean_weight) * unit, 0.5))
        if expected < 1e-9:
            return 0
    return min(1.0, expected / (work.recognition.total * model.totals.mean_weight))


cdef double news_in_repeat(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    cdef const Recognition* seen = &work.recognition
    cdef bint is_missed = work.chances.classes[work.chances.best] != answer_of(&model.classes, owner)
    if is_missed and seen.latest == owner and seen.n > 1:  # Someone insists on a correction.
        return 1
    if seen.n > 1 and seen.total >= MOST_COUNT:  # It is common and its label varies, so each one is a vote.
        return 1
    cdef double naturalness = (model.copying.surprises - FEW_SURPRISES) / (MANY_SURPRISES - FEW_SURPRISES)
    return max((1 - work.learning.worth.copy) * max(0.0, min(naturalness, 1.0)), coincidence(model, work))


cdef void weigh(const Model* model, Work* work, int32_t owner, double given) noexcept nogil:
    """Fill in the worth of an example that has been listed."""
    cdef Worth* worth = &work.learning.worth
    cdef double freshness = min(1.0, (1 - model.copying.staleness) / (1 - STALE))
    worth.given, worth.is_repeat = given, count_of(&work.recognition, owner) > 0
    worth.copy = copy_chance(model, work, owner) if worth.is_repeat else 0
    worth.news = news_in_repeat(model, work, owner) if worth.is_repeat else 1
    worth.weight = max(given * max(worth.news, COPY_WEIGHT), 1e-12) if model.settings.rerank else given
    worth.step = min(given / max(model.totals.mean_weight, 1.0), HEAVIEST_STEP)
    worth.shared_step = worth.step * max(worth.news * freshness * freshness * freshness * freshness, 1e-9)


cdef bint reserve_prints(const Model* model, Work* work) noexcept nogil:
    cdef size_t size = max(2 * model.prints.size, <size_t>BUCKET)
    work.learning.larger_prints.block = NULL
    if 2 * model.prints.used < model.prints.size or size > MOST_PRINTS or prints_bytes(size) > spare_budget(model):
        return True
    return prints_allocate(&work.learning.larger_prints, size)


cdef void commit_prints(Model* model, Work* work, int32_t owner) noexcept nogil:
    cdef const Recognition* seen = &work.recognition
    cdef const Worth* worth = &work.learning.worth
    cdef Copying* copying = &model.copying
    if work.learning.larger_prints.block:
        prints_move(&model.prints, &work.learning.larger_prints)
    prints_add(&model.prints, seen.exact_print, owner)
    prints_add(&model.prints, seen.near_print, owner)
    copying.staleness += (1 - worth.news - copying.staleness) / 30 + 1e-30
    if seen.n:
        copying.counts[seen.kind] = min(copying.counts[seen.kind] + 1, 1000)
        copying.rates[seen.kind] += (worth.copy - copying.rates[seen.kind]) / min(copying.counts[seen.kind], 64) + 1e-30
        copying.surprises += ((not worth.is_repeat) - copying.surprises) / 100 + 1e-30
