from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from ..base.maths cimport mix, random_below
from ..base.memory cimport capacity_for
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport Nearness
from ..predict.familiarity cimport count_of
from ..predict.shortlist cimport place_of
from ..state.model cimport BY_VECTOR, model_bytes
from ..state.work cimport Keeping, Worth
from ..store.space cimport (
    KEPT_RIVALS, MOST_KEPT, Kept, Profile, Space, count_kept, drop_kept, kept_at, kept_reserve, profile_of, stride_for,
)
from .bursts cimport is_bursting
from .repeats cimport is_insisted_on
from .reranker cimport loosen

cdef const Kernels* kernels = chosen_kernels()
cdef double SURE = 0.99  # An example is kept if its class had less than this, or has fewer than FEWEST.
cdef uint32_t FEWEST = 8
cdef uint32_t RESERVOIR = 256  # For each class. A few classes share MOST_KEPT.
cdef uint64_t PROBE_EVERY = 16
cdef uint32_t OLDEST = 24  # Epochs.
cdef double SAME = 1e-3  # A squared distance that rounding can explain.
cdef double STEADY = 4096  # Thinning counts as a change to no fewer examples than this.


cdef double chance_by_vector(const Work* work, int32_t owner) noexcept nogil:
    cdef const Shortlist* shortlist = &work.listing.by_vector
    cdef Py_ssize_t place = place_of(&work.listing.shortlist, owner) if work.sighting.is_present else -1
    return shortlist.odds[place] / shortlist.total_odds if place >= 0 else 0


cdef bint reserve_kept(Model* model, Work* work, int32_t owner) noexcept nogil:
    """The class must have a row. There is never anything to cancel."""
    cdef Keeping* keeping = &work.learning.keeping
    cdef const Worth* worth = &work.learning.worth
    keeping.is_offered, keeping.is_probe, keeping.place = False, False, -1
    if not (keeping.has_vector and model.settings.rerank) or worth.is_left_out:
        return True
    cdef Profile* profile = profile_of(&model.space, owner)
    cdef uint64_t state = mix(model.counters.examples) ^ model.counters.random_state
    cdef uint32_t n = profile.n_kept, most = max(RESERVOIR, <uint32_t>(MOST_KEPT // max(model.classes.n, 1)))
    # A kept example has no weight, so one that is much lighter than usual is kept only now and then.
    if n and random_below(&state, 1 << 20) * model.totals.mean_weight > 2 * worth.given * (1 << 20):
        return True
    keeping.is_probe = is_bursting(model) and not worth.is_repeat and n > 0 and random_below(&state, PROBE_EVERY) == 0
    keeping.is_probe &= model.tagging == NULL  # A kept example knows only one of its tags.
    keeping.is_offered = keeping.is_probe or n < FEWEST or chance_by_vector(work, owner) < SURE
    if not keeping.is_offered:
        return True
    if n < most:
        keeping.place = n
        return capacity_for(n) > n or kept_reserve(profile, n + 1, stride_for(keeping.n_axes))
    cdef double memory = 1 / max(model.settings.forgetting * model.classes.n, 1e-18)
    cdef uint64_t place = random_below(&state, <uint64_t>max(<double>n, min(profile.offered + 1.0, memory)))
    keeping.place = <Py_ssize_t>place if place < n else -1
    keeping.is_probe &= place < n
    return True


cdef void commit_kept(Model* model, Work* work, int32_t owner, const int32_t* rivals) noexcept nogil:
    cdef const Keeping* keeping = &work.learning.keeping
    cdef Space* space = &model.space
    cdef Profile* profile = profile_of(space, owner)
    profile.offered += keeping.is_offered and profile.offered < 0xFFFFFFFFU
    if keeping.place < 0:
        return
    count_kept(space, profile, max(profile.n_kept, <uint32_t>keeping.place + 1))
    cdef Kept* kept = kept_at(space, profile, keeping.place)
    kernels.encode(work.sighting.point.standard, space.stride, kept)
    kept.epoch, kept.is_probe = model.clock.epoch, keeping.is_probe
    memcpy(profile.rivals + KEPT_RIVALS * keeping.place, rivals, 4 * KEPT_RIVALS)


cdef void drop_corrected(Model* model, const Work* work, int32_t owner) noexcept nogil:
    """When someone insists on a correction, the example's copies under its old labels go."""
    cdef const Shortlist* shortlist = &work.listing.by_vector
    cdef const Nearness* near
    cdef Py_ssize_t place
    cdef int32_t other
    cdef bint is_old
    for place in range(shortlist.n if is_insisted_on(model, work, owner) else 0):
        other, near = shortlist.classes[place], work.listing.nearness + place
        if model.tagging:
            is_old = work.learning.truth.marks.targets[place] == 0
        else:
            is_old = other != owner and count_of(&work.recognition, other)
        if is_old and near.place >= 0 and near.least < SAME:
            drop_kept(&model.space, profile_of(&model.space, other), near.place)


cdef void drop_outdated(Model* model, int32_t owner) noexcept nogil:
    """Rare is not the same as outdated, so the class keeps one."""
    cdef Profile* profile = profile_of(&model.space, owner)
    cdef uint32_t place = 0
    while place < profile.n_kept and profile.n_kept > 1:
        if <uint32_t>(model.clock.epoch - kept_at(&model.space, profile, place).epoch) > OLDEST:
            drop_kept(&model.space, profile, place)
        else:
            place += 1


cdef Profile* random_holder(Model* model) noexcept nogil:
    """There must be a class that has kept examples."""
    cdef int32_t owner = random_below(&model.counters.random_state, model.space.n_rows)
    while profile_of(&model.space, owner).n_kept == 0:
        owner = (owner + 1) % model.space.n_rows
    return profile_of(&model.space, owner)


cdef void thin_kept(Model* model) noexcept nogil:
    """Until the model fits or none is left, the larger of two random classes loses its latest."""
    cdef size_t before = model.space.n_kept
    cdef Profile* profile
    cdef Profile* other
    while model.space.n_kept and model_bytes(model) > model.settings.budget:
        profile = random_holder(model)
        other = random_holder(model)
        profile = other if other.n_kept > profile.n_kept else profile
        drop_kept(&model.space, profile, profile.n_kept - 1)
    if model.space.n_kept < before:
        model.counters.edits += 1
        loosen(model.judges + <int>BY_VECTOR, (model.space.n_kept + STEADY) / (before + STEADY))
