from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from ..base.maths cimport random_below
from ..base.platform cimport padded, prefetch, prefetch_bytes
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport Point
from ..predict.judging cimport LeftOut, judge_by_vector
from ..predict.neighbours cimport find_near
from ..predict.shortlist cimport place_of
from ..state.model cimport BY_VECTOR, vector_places
from ..store.space cimport KEPT_RIVALS, Kept, Profile, Space, kept_at, profile_of
from .profiles cimport choose_rivals, step_against
from .reranker cimport loosen, teach_judge

cdef const Kernels* kernels = chosen_kernels()
cdef double REVIEW_MEMORY = 4096

cdef enum:
    REPLAYS = 8
    BURST_REPLAYS = 2
    BURST_WANDERS = 4  # Probes that were drawn evenly from the classes would teach that small ones are as likely.

cdef struct Pick:
    int32_t owner
    uint32_t place


cdef inline int32_t wander(Model* model, int32_t owner) noexcept nogil:
    """A step of Metropolis's walk, which comes to each class as often as it has kept examples."""
    cdef uint64_t draw = random_below(&model.counters.random_state, <uint64_t>1 << 62)
    cdef int32_t other = (draw >> 30) * model.space.n_rows >> 32
    cdef uint64_t own = profile_of(&model.space, owner).n_kept, others = profile_of(&model.space, other).n_kept
    return other if (draw & 0xFFFFFF) * own < others << 24 else owner


cdef inline Pick pick_from(Model* model, int32_t owner) noexcept nogil:
    cdef uint32_t n = profile_of(&model.space, owner).n_kept
    return Pick(owner=owner, place=random_below(&model.counters.random_state, n))


cdef void replay(Model* model, Work* work, int32_t owner) noexcept nogil:
    """Each meets the rivals that it had when it came, so there is no search."""
    cdef Space* space = &model.space
    cdef Point* point = &work.sighting.replayed
    cdef Pick picks[REPLAYS]
    cdef Profile* profile
    cdef Kept* kept
    cdef int i, n = 0
    for _ in range(REPLAYS):
        owner = wander(model, owner)
        profile = profile_of(space, owner)
        if profile.n_kept:
            picks[n] = pick_from(model, owner)
            prefetch_bytes(kept_at(space, profile, picks[n].place), min(sizeof(Kept) + space.stride + 48, <size_t>512))
            prefetch(profile.rivals + KEPT_RIVALS * picks[n].place)
            prefetch(profile.rivals + KEPT_RIVALS * picks[n].place + KEPT_RIVALS - 1)
            n += 1
    for i in range(n):
        profile = profile_of(space, picks[i].owner)
        kept = kept_at(space, profile, picks[i].place)
        kept.is_probe = False
        kernels.decode(kept, space.stride, point, False)
        step_against(space, point, picks[i].owner, profile.rivals + KEPT_RIVALS * picks[i].place, 1)


cdef void review_probe(Model* model, Work* work, Pick probe) noexcept nogil:
    """It is in no mean and has taken no step, so apart from itself it is as good as new."""
    cdef Shortlist* shortlist = &work.listing.shortlist
    cdef Py_ssize_t i
    shortlist.n = min(vector_places(model), model.classes.n)
    memcpy(shortlist.classes, work.sighting.near, 4 * shortlist.n)
    for i in range(shortlist.n, padded(shortlist.n)):
        shortlist.classes[i] = shortlist.classes[0]
    judge_by_vector(model, &work.listing, &work.sighting.replayed, LeftOut(owner=probe.owner, place=probe.place))
    teach_judge(model, BY_VECTOR, &work.listing.by_vector, place_of(shortlist, probe.owner), 1)
    loosen(model.judges + <int>BY_VECTOR, 1 - 1 / REVIEW_MEMORY)


cdef void replay_in_burst(Model* model, Work* work, int32_t owner) noexcept nogil:
    """Classes have come since these examples did, so each needs a search. It overwrites the shortlist."""
    cdef Space* space = &model.space
    cdef Point* point = &work.sighting.replayed
    cdef Profile* profile
    cdef int32_t* rivals
    cdef Pick pick
    for _ in range(BURST_REPLAYS):
        pick.owner = random_below(&model.counters.random_state, space.n_rows)
        for _ in range(BURST_WANDERS):
            pick.owner = wander(model, pick.owner)
        profile = profile_of(space, pick.owner)
        if profile.n_kept == 0:
            continue
        pick = pick_from(model, pick.owner)
        kernels.decode(kept_at(space, profile, pick.place), space.stride, point, True)
        find_near(model, &work.sighting, point)
        rivals = profile.rivals + KEPT_RIVALS * pick.place
        choose_rivals(&work.sighting, pick.owner, rivals)
        if not kept_at(space, profile, pick.place).is_probe:
            step_against(space, point, pick.owner, rivals, 1)
        elif pick.owner != owner:
            review_probe(model, work, pick)
