from ..kernels.softmax cimport Shortlist
from ..predict.familiarity cimport copy_rate, count_of, is_close, recognise_by_kept, recognise_by_sums
from ..predict.shortlist cimport place_of
from ..state.model cimport PRINT_KINDS, Copying, spare_budget
from ..state.work cimport Recognition, Worth
from ..store.classes cimport answer_of
from ..store.prints cimport (
    BUCKET, MOST_COUNT, MOST_PRINTS, prints_add, prints_bytes, prints_double, prints_reserve, prints_split,
)

cdef size_t SPLITS_A_STEP = 1024
cdef double HEAVIEST_STEP = 3  # A gradient step is no sum: a huge weight must not throw it off for good.
cdef double COPY_WEIGHT = 0.01
cdef double ECHO_WEIGHT = 0.15  # An altered copy is less certainly one, and has a little that is new.
# Between these shares of surprises, repeats go from being copies to being how the stream is.
cdef double FEW_SURPRISES = 0.2, MANY_SURPRISES = 0.4
cdef double FEW_ECHOES = 0.25, MANY_ECHOES = 0.4  # A tidy stream of short texts has fewer than the first.
cdef double STALE = 0.6  # Past this share of copies, the rest are probably copies that were not recognised.


cdef inline double ramp(double value, double low, double high) noexcept nogil:
    return max(0.0, min((value - low) / (high - low), 1.0))


cdef double echo_chance(const Model* model, const Recognition* seen) noexcept nogil:
    """That an example which its class's sums hold is an altered copy. A faint likeness counts only among close ones."""
    cdef double echoes = model.copying.echoes
    return ramp(copy_rate(model, seen), 0.5, 0.75) * (1 if is_close(seen) else ramp(echoes, FEW_ECHOES, MANY_ECHOES))


cdef double copy_chance(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    """That a repeat was copied from its earlier labels, rather than drawn as the reranker expects."""
    cdef const Recognition* seen = &work.recognition
    cdef const Shortlist* shortlist = work.listing.verdict
    cdef double rate = max(0.02, min(copy_rate(model, seen), 0.999)), copied = rate * count_of(seen, owner) / seen.total
    if model.tagging:
        return copied / (copied + (1 - rate) * work.learning.truth.chance)
    cdef double anew = (1 - shortlist.listed) / model.classes.n
    cdef Py_ssize_t place = place_of(shortlist, owner)
    if place >= 0:
        anew += shortlist.listed * shortlist.odds[place] / shortlist.total_odds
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


cdef bint is_insisted_on(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    """Whether the example comes with a new label twice running, and the model still gets it wrong."""
    if work.recognition.latest != owner or work.recognition.n < 2:
        return False
    if model.tagging:
        return work.learning.truth.is_missed
    return work.chances.classes[work.chances.best] != answer_of(&model.classes, owner)


cdef double news_in_repeat(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    cdef const Recognition* seen = &work.recognition
    if is_insisted_on(model, work, owner):
        return 1
    if seen.n > 1 and seen.total >= MOST_COUNT:  # It is common and its label varies, so each one is a vote.
        return 1
    cdef double naturalness = ramp(model.copying.surprises, FEW_SURPRISES, MANY_SURPRISES)
    return max((1 - work.learning.worth.copy) * naturalness, coincidence(model, work))


cdef void recognise_by_both(const Model* model, Work* work) noexcept nogil:
    """A record that has the same vector and another text, or the other way round, is no copy."""
    recognise_by_sums(model, work)
    cdef Recognition by_sums = work.recognition
    if by_sums.n:
        work.recognition.n = 0
        recognise_by_kept(model, work)
        work.recognition.n &= work.recognition.classes[0] == by_sums.classes[0]


cdef void weigh(const Model* model, Work* work, int32_t owner, double given) noexcept nogil:
    """Fill in the worth of an example that has been listed. For tags, `owner` is their fingerprint."""
    cdef Worth* worth = &work.learning.worth
    cdef Py_ssize_t place
    cdef double freshness = min(1.0, (1 - model.copying.staleness) / (1 - STALE))
    cdef bint has_memory = model.settings.forgetting * model.classes.n < 0.01  # Or all sums look like one example's.
    if model.settings.rerank and work.listing.shortlist.n and work.recognition.n == 0 and has_memory:
        if not work.sighting.is_present:
            recognise_by_sums(model, work)
        elif work.featuriser.n_placed == work.featuriser.n_uses:
            recognise_by_kept(model, work)
        else:
            recognise_by_both(model, work)
        if model.tagging and work.recognition.n:  # It is like an example of one tag, which must be among its own.
            place = place_of(&work.listing.shortlist, work.recognition.classes[0])
            work.recognition.classes[0] = owner ^ (work.learning.truth.marks.targets[place] == 0)
    worth.given, worth.is_repeat = given, count_of(&work.recognition, owner) > 0
    if not worth.is_repeat:
        worth.copy, worth.news = 0, 1
    elif work.recognition.kind < PRINT_KINDS:
        worth.copy = copy_chance(model, work, owner)
        worth.news = news_in_repeat(model, work, owner)
    else:
        worth.copy = echo_chance(model, &work.recognition)
        worth.news, worth.is_repeat = 1 - worth.copy, worth.copy > 0.5 and model.copying.echoes > MANY_ECHOES
    cdef double kept = max(worth.news, COPY_WEIGHT)
    if work.recognition.kind >= PRINT_KINDS:
        kept = max(worth.news, ECHO_WEIGHT) if is_close(&work.recognition) else 1
    worth.is_left_out, worth.weight = kept <= 0.5, max(given * kept, 1e-12) if model.settings.rerank else given
    worth.step = min(given / max(model.totals.mean_weight, 1.0), HEAVIEST_STEP)
    worth.step *= max(freshness * freshness * freshness * freshness, 1e-9)
    worth.shared_step = worth.step * max(worth.news, 1e-9)


cdef size_t wanted_prints(const Model* model) noexcept nogil:
    cdef size_t size = max(2 * model.prints.size, <size_t>BUCKET)
    if 2 * model.prints.used < model.prints.size or model.prints.unsplit or size > MOST_PRINTS:
        return model.prints.size
    return size if prints_bytes(size) <= spare_budget(model) else model.prints.size


cdef bint reserve_prints(Model* model) noexcept nogil:
    return prints_reserve(&model.prints, wanted_prints(model))


cdef void commit_prints(Model* model, Work* work, int32_t owner) noexcept nogil:
    cdef const Recognition* seen = &work.recognition
    cdef const Worth* worth = &work.learning.worth
    cdef Copying* copying = &model.copying
    if wanted_prints(model) > model.prints.size:
        prints_double(&model.prints)
    prints_split(&model.prints, SPLITS_A_STEP)
    prints_add(&model.prints, seen.exact_print, owner)
    prints_add(&model.prints, seen.near_print, owner)
    copying.staleness += (1 - worth.news - copying.staleness) / 30 + 1e-30
    copying.echoes += ((worth.copy if seen.n and is_close(seen) else 0) - copying.echoes) / 50 + 1e-30
    if seen.n == 0:
        return
    cdef double outcome = worth.copy
    if seen.kind < PRINT_KINDS:
        copying.surprises += ((not worth.is_repeat) - copying.surprises) / 100 + 1e-30
    else:  # The reranker soon learns to expect these, so their record is simply of whether the label was the same.
        outcome = seen.classes[0] == owner
    copying.counts[seen.kind] = min(copying.counts[seen.kind] + 1, 1000)
    copying.rates[seen.kind] += (outcome - copying.rates[seen.kind]) / min(copying.counts[seen.kind], 64) + 1e-30
