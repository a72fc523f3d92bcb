from libc.stdint cimport uint8_t, uint64_t

from ..graph.paths cimport paths_set_owner
from ..state.tagging cimport Bias
from ..store.classes cimport Class, blank_class
from ..store.prints cimport prints_clear, prints_drop_class
from ..store.probes cimport drop_probe
from ..store.space cimport clear_profile, drop_all_kept, profile_of, removed_bias
from .commonest cimport drop_from_commonest
from .forgetting cimport catch_up_class
from .monitoring cimport CLASS_WINDOW
from .profiles cimport fade_profile
from .scale cimport drop_traces
from .sweep cimport sweep_discount, sweep_out

cdef double LEFT = 32  # How many examples a discounted class's past is worth.
cdef uint64_t FEATURES_A_STEP = 1024  # Discounts are so far apart that they visit no more for each example.


cdef void drop_examples(Model* model, int32_t owner) noexcept nogil:
    cdef size_t left
    if model.tagging:  # A print does not say which tags its example had.
        prints_clear(&model.prints)
        drop_from_commonest(model, owner)
        model.tagging.biases[owner] = Bias(value=0, squares=0)
    prints_drop_class(&model.prints, owner)
    for left in range(model.probes.n, 0, -1):
        if model.probes.records[left - 1].owner == owner:
            drop_probe(&model.probes, left - 1)
    if model.space.n_axes:
        drop_all_kept(&model.space, profile_of(&model.space, owner))


cdef void remove_class(Model* model, int32_t owner) noexcept nogil:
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
    if model.settings.rerank:
        sweep_out(model, owner)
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


cdef void discount_class(Model* model, int32_t owner) noexcept nogil:
    """Leave so little of an old class's past that a few new examples outweigh it."""
    cdef Class* record = &model.classes.records[owner]
    if model.counters.examples < model.counters.next_discount or model.sweep.left:
        return
    catch_up_class(model, record)
    cdef double kept = LEFT * model.totals.mean_weight / max(record.totals.examples, 1e-12)
    record.alarm = 0
    if kept > 0.25:
        return
    sweep_discount(model, owner, kept)
    drop_examples(model, owner)
    if model.space.n_axes:
        fade_profile(&model.space, owner, kept)
    model.counters.next_discount = model.counters.examples + model.features.n // FEATURES_A_STEP
    model.counters.edits += 1
