from libc.stdint cimport uint8_t, uint64_t

from ..graph.paths cimport paths_set_owner
from ..store.classes cimport Class, ClassTotals, blank_class
from ..store.features cimport Feature, feature_at, feature_bytes
from ..store.prints cimport prints_drop_class
from ..store.probes cimport drop_probe
from ..store.space cimport clear_profile, drop_all_kept, profile_of, removed_bias
from ..store.sums cimport Posting, Term, smallest_total, term_find, term_remove
from .monitoring cimport CLASS_WINDOW
from .profiles cimport fade_profile
from .scale cimport drop_traces
from .upkeep cimport catch_up, catch_up_class

cdef double LEFT = 32  # How many examples a discounted class's past is worth.
cdef uint64_t FEATURES_A_STEP = 1024  # Discounts are so far apart that they visit no more for each example.


cdef void drop_examples(Model* model, int32_t owner) noexcept nogil:
    cdef size_t left
    prints_drop_class(&model.prints, owner)
    for left in range(model.probes.n, 0, -1):
        if model.probes.records[left - 1].owner == owner:
            drop_probe(&model.probes, left - 1)
    if model.space.n_axes:
        drop_all_kept(&model.space, profile_of(&model.space, owner))


cdef void remove_class(Model* model, int32_t owner) noexcept nogil:
    cdef size_t number
    cdef int sign
    cdef Feature* feature
    for number in range(model.features.n if model.settings.rerank else 0):
        feature = feature_at(&model.features, number)
        model.feature_bytes -= feature_bytes(feature)
        for sign in range(2):
            term_remove(&feature.terms[sign], owner)
        model.feature_bytes += feature_bytes(feature)
    drop_examples(model, owner)
    if model.space.n_axes:
        clear_profile(&model.space, owner, removed_bias())
        drop_traces(&model.space, model.classes.n == 1)
    paths_set_owner(&model.paths, model.classes.records[owner].path, -1)
    model.classes.n_merged -= model.classes.records[owner].heir != 0
    model.classes.records[owner] = blank_class(-1, 0)
    if model.counters.latest_class == <size_t>owner + 1:
        model.counters.latest_class = model.counters.run = 0
    model.counters.edits += 1
    model.classes.n -= 1
    model.classes.first_free = min(model.classes.first_free, owner)
    model.version += 1


cdef inline void pool(float* share, uint8_t* n, float other_share, int other_n) noexcept nogil:
    share[0] = min(1.0, (share[0] * n[0] + other_share * other_n) / max(n[0] + other_n, 1))
    n[0] = min(n[0] + other_n, <int>CLASS_WINDOW)


cdef void merge_class(Model* model, int32_t owner, int32_t heir) noexcept nogil:
    """The class keeps its path and its sums, and from now on answers for its heir, who gets its score."""
    cdef Class* old = &model.classes.records[owner]
    cdef Class* new = &model.classes.records[heir]
    new.rows = min(<uint64_t>new.rows + old.rows, <uint64_t>0xFFFFFFFFU)
    pool(&new.recall, &new.n_recalled, old.recall, old.n_recalled)
    pool(&new.precision, &new.n_answered, old.precision, old.n_answered)
    model.classes.n_merged += old.heir == 0
    old.heir, old.rows, old.n_recalled, old.n_answered = heir + 1, 0, 0, 0
    model.counters.edits += 1
    model.version += 1


cdef inline void discount_sum(Term* term, int32_t owner, float kept, ClassTotals* totals) noexcept nogil:
    cdef Posting* posting = term_find(term, owner)
    if posting == NULL:
        return
    cdef double left = max(term.totals.total - (1 - kept) * posting.total, smallest_total())
    term.totals.examples *= min(1.0, left / max(term.totals.total, smallest_total()))
    term.totals.total = left
    posting[0] = Posting(total=max(kept * posting.total, smallest_total()), correction=0)
    totals.total += posting.total
    totals.squares += <double>posting.total * posting.total


cdef void discount_class(Model* model, int32_t owner) noexcept nogil:
    """Leave so little of an old class's past that a few new examples outweigh it."""
    cdef Class* record = &model.classes.records[owner]
    cdef int sign
    cdef Feature* feature
    cdef size_t number
    if model.counters.examples < model.counters.next_discount:
        return
    catch_up_class(model, record)
    cdef double kept = LEFT * model.totals.mean_weight / max(record.totals.examples, 1e-12)
    record.alarm = 0
    if kept > 0.25:
        return
    record.totals = ClassTotals(examples=kept * record.totals.examples, total=0, squares=0)
    for number in range(model.features.n):
        feature = feature_at(&model.features, number)
        if term_find(feature.terms[0], owner) or term_find(feature.terms[1], owner):
            catch_up(model, feature)
            for sign in range(2):
                discount_sum(feature.terms[sign], owner, kept, &record.totals)
    drop_examples(model, owner)
    if model.space.n_axes:
        fade_profile(&model.space, owner, kept)
    model.counters.next_discount = model.counters.examples + model.features.n // FEATURES_A_STEP
    model.counters.edits += 1
