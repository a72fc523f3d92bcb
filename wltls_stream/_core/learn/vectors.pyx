from ..base.maths cimport exponential, natural_log, random_below
from ..predict.familiarity cimport nearest_place
from ..predict.sighting cimport gather_vector, standardise
from ..state.model cimport DONE, NO_MEMORY
from ..state.work cimport Sighting, Tag, Truth, Worth
from ..store.space cimport KEPT_RIVALS, Space, bias_of, profile_of, unseen_bias
from .keeping cimport commit_kept, drop_corrected, drop_outdated, reserve_kept
from .placing cimport commit_axes, reserve_axes
from .profiles cimport add_to_mean, catch_up_profile, choose_rivals, link_class, step_against
from .replay cimport replay, replay_in_burst
from .scale cimport follow_scale
from .truth cimport is_given

cdef double BLUR = 0.05  # Of the usual squared distance to the nearest kept example.


cdef Status reserve_vector(Model* model, Work* work, int32_t owner) noexcept nogil:
    cdef Status status = reserve_axes(model, work, max(model.classes.bound, owner + 1))
    return NO_MEMORY if status == DONE and not reserve_kept(model, work, owner) else status


cdef Status reserve_tag_vector(Model* model, Work* work) noexcept nogil:
    """The tags must have their classes."""
    cdef Status status = reserve_axes(model, work, model.classes.bound)
    cdef Tag* tags = work.learning.truth.tags
    cdef Py_ssize_t i
    for i in range(work.learning.truth.n if status == DONE else 0):
        if not reserve_kept(model, work, tags[i].owner):
            return NO_MEMORY
        tags[i].keeping = work.learning.keeping
    return status


cdef void teach_class(Model* model, Work* work, int32_t owner, bint in_burst) noexcept nogil:
    """A burst's steps would all go one way, so its examples wait to be replayed among the others."""
    cdef Space* space = &model.space
    cdef const Sighting* sighting = &work.sighting
    cdef const Worth* worth = &work.learning.worth
    cdef int32_t rivals[KEPT_RIVALS]
    cdef bint is_new_epoch = profile_of(space, owner).epoch != model.clock.epoch
    cdef bint is_first = profile_of(space, owner).examples == 0
    catch_up_profile(model, owner)
    choose_rivals(sighting, owner, rivals)
    if model.tagging == NULL:
        link_class(model, sighting, owner)
    commit_kept(model, work, owner, rivals)
    if not (in_burst or is_first or work.learning.keeping.is_probe):
        step_against(space, &sighting.point, owner, rivals, worth.shared_step)
    if not work.learning.keeping.is_probe:
        add_to_mean(space, owner, &sighting.point, worth.weight)
    if is_new_epoch:
        drop_outdated(model, owner)


cdef void follow_blur(Space* space, const Work* work) noexcept nogil:
    """By a geometric mean over the examples that are no copies."""
    cdef double own = BLUR * work.listing.nearness[nearest_place(work)].least
    if space.blur == 0:
        space.blur = own
    elif own > BLUR * space.blur:
        space.blur *= exponential(natural_log(own / space.blur) / min(space.examples / 4.0 + 1, 1000.0))


cdef void forget_somewhere(Model* model) noexcept nogil:
    """Classes that no longer come must age too."""
    cdef int32_t owner = random_below(&model.counters.random_state, model.space.n_rows)
    if profile_of(&model.space, owner).epoch != model.clock.epoch:
        catch_up_profile(model, owner)
        drop_outdated(model, owner)


cdef inline void seat_class(Space* space, int32_t owner) noexcept nogil:
    """A new class may have a removed one's number."""
    if space.n_axes and profile_of(space, owner).examples == 0:
        bias_of(space, owner)[0] = unseen_bias()


cdef bint commit_scale(Model* model, Work* work) noexcept nogil:
    """The columns must have been committed. Returns whether the example has a vector."""
    cdef bint is_wider = commit_axes(model, work)
    if not work.learning.keeping.has_vector:
        return False
    model.space.examples += 1
    if is_wider:
        gather_vector(model, work)
    if (is_wider or not work.learning.worth.is_left_out) and (follow_scale(model, work) | is_wider):
        standardise(&model.space, &work.sighting)
    return True


cdef void go_over_kept(Model* model, Work* work, int32_t label, int32_t owner, bint in_burst) noexcept nogil:
    """It overwrites the shortlist. `label` is what the prints know the example by."""
    if not (work.sighting.is_present and work.listing.shortlist.n):
        return
    follow_blur(&model.space, work)
    drop_corrected(model, work, label)
    if work.learning.worth.is_left_out:
        return
    if model.settings.forgetting:
        forget_somewhere(model)
    if in_burst:
        replay_in_burst(model, work, owner)
    else:
        replay(model, work, owner)


cdef void commit_vector(Model* model, Work* work, int32_t owner, bint in_burst) noexcept nogil:
    cdef bint has_vector = commit_scale(model, work)
    seat_class(&model.space, owner)
    if has_vector:
        teach_class(model, work, owner, in_burst)
        go_over_kept(model, work, owner, owner, in_burst)


cdef void commit_tag_vector(Model* model, Work* work, bint in_burst) noexcept nogil:
    cdef const Truth* truth = &work.learning.truth
    cdef Sighting* sighting = &work.sighting
    cdef bint has_vector = commit_scale(model, work)
    cdef Py_ssize_t i, n_rivals = 0
    for i in range(truth.n):
        seat_class(&model.space, truth.tags[i].owner)
    if not has_vector:
        return
    for i in range(truth.n):
        link_class(model, sighting, truth.tags[i].owner)
    for i in range(sighting.n_near):
        sighting.near[n_rivals] = sighting.near[i]
        n_rivals += not is_given(model, truth, sighting.near[i])
    sighting.n_near = n_rivals
    for i in range(truth.n):
        work.learning.keeping = truth.tags[i].keeping
        teach_class(model, work, truth.tags[i].owner, in_burst)
    go_over_kept(model, work, truth.fingerprint, truth.tags[0].owner if truth.n else 0, in_burst)
