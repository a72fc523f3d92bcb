from libc.math cimport sqrtf
from libc.stdint cimport int16_t

from ..base.clock cimport evidence_kept
from ..base.maths cimport random_below
from ..kernels.table cimport Kernels, chosen_kernels
from ..store.space cimport KEPT_RIVALS, LINKS, Profile, bias_of, lift_height, links_of, mean_of, profile_of, weights_of

cdef const Kernels* kernels = chosen_kernels()
cdef float STEP = 1.5
cdef Py_ssize_t FIRST_LINKS = 16, LATER_LINKS = 4


cdef void lean_on_mean(Space* space, int32_t owner) noexcept nogil:
    """After the mean has changed. Its old part must have been taken out of the class's vector."""
    cdef float squares = kernels.dot_floats(mean_of(space, owner), mean_of(space, owner), space.stride)
    profile_of(space, owner).mean_unit = <float>1 / sqrtf(squares + lift_height() * lift_height())
    kernels.lean(space, owner, 1)


cdef void add_to_mean(Space* space, int32_t owner, const Point* point, double weight) noexcept nogil:
    cdef Profile* profile = profile_of(space, owner)
    cdef float* mean = mean_of(space, owner)
    cdef const float* standard = point.standard
    cdef float moved, rate = weight / (profile.examples + weight), tiny = 1e-24, zero = 0
    cdef size_t i
    if profile.examples:
        kernels.lean(space, owner, -1)
    else:
        bias_of(space, owner)[0] = 0
    profile.examples += weight
    for i in range(space.stride):
        moved = mean[i] + rate * (standard[i] - mean[i])
        mean[i] = moved if moved * moved > tiny else zero
    lean_on_mean(space, owner)


cdef void choose_rivals(const Sighting* sighting, int32_t owner, int32_t* rivals) noexcept nogil:
    cdef Py_ssize_t i, n = 0
    for i in range(sighting.n_near):
        if sighting.near[i] != owner and n < KEPT_RIVALS:
            rivals[n] = sighting.near[i]
            n += 1
    for i in range(n, KEPT_RIVALS):
        rivals[i] = owner


cdef void step_against(Space* space, const Point* point, int32_t owner, const int32_t* rivals, float w) noexcept nogil:
    cdef int32_t classes[KEPT_RIVALS + 1]
    cdef int i, n = 1
    classes[0] = owner
    for i in range(KEPT_RIVALS):
        classes[n] = rivals[i]
        n += rivals[i] != owner and profile_of(space, rivals[i]).examples > 0
    kernels.step_classes(space, point, classes, n, STEP * w)


cdef void link(Model* model, int32_t source, int32_t target) noexcept nogil:
    """It takes a spare place, or else a random one."""
    cdef int32_t* links = links_of(&model.space, source)
    cdef int i, place = -1
    for i in range(LINKS):
        if links[i] == target:
            return
        place = i if links[i] == source else place
    links[place if place >= 0 else <int>random_below(&model.counters.random_state, LINKS)] = target


cdef void link_class(Model* model, const Sighting* sighting, int32_t owner) noexcept nogil:
    """Unless the search found it first, link a class both ways with those that it found instead."""
    cdef Py_ssize_t i
    for i in range(min(sighting.n_near, LATER_LINKS if profile_of(&model.space, owner).examples else FIRST_LINKS)):
        if sighting.near[i] == owner:
            return
        link(model, owner, sighting.near[i])
        link(model, sighting.near[i], owner)


cdef void fade_profile(Space* space, int32_t owner, double kept) noexcept nogil:
    """Leave that share of what its vector has learned, and of the examples behind its mean."""
    cdef int16_t* weights = weights_of(space, owner)
    cdef float share = kept
    cdef size_t i
    if profile_of(space, owner).examples == 0:
        return
    profile_of(space, owner).examples *= kept
    kernels.lean(space, owner, -1)
    for i in range(space.stride):
        weights[i] = <int16_t>(weights[i] * share + (<float>0.5 if weights[i] > 0 else <float>-0.5))
    bias_of(space, owner)[0] *= share
    kernels.lean(space, owner, 1)


cdef void catch_up_profile(Model* model, int32_t owner) noexcept nogil:
    cdef Profile* profile = profile_of(&model.space, owner)
    if profile.epoch != model.clock.epoch:
        fade_profile(&model.space, owner, evidence_kept(&model.clock, profile.epoch, profile.examples))
        profile.epoch = model.clock.epoch
