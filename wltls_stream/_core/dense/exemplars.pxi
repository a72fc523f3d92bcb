# Which examples are stored as exemplars, and which exemplars are dropped.
#
# Each class keeps a reservoir sample of the examples that were offered to it. An example is offered if the class has
# few exemplars, if the ranker was not sure of it, or if it is to be held out.

cdef double MAX_IDENTICAL_DISTANCE = 1e-3  # Rounding to bytes can explain a squared distance below this.


cdef bint choose_exemplar_slot(
    DenseIndex* index, const Context* context, const DensePlan* plan, int32_t class_id, double probability,
    size_t stride, ExemplarChoice* choice,
) noexcept nogil:
    """Write to `choice` whether and where the class stores the example, and make room. Return False for no memory.

    `choice` must come in as "not stored". `probability` is what the vector's ranker gave the class. A failure must
    leave the model's random state as it was, so the draws come from a local one.
    """
    cdef Prototype* prototype = prototype_of(index, class_id)
    cdef uint64_t state = mix(context.n_examples) ^ context.random_state
    cdef uint32_t n = prototype.n_exemplars
    # An example with under half the usual weight is stored only now and then, in proportion to its weight.
    if n and random_below(&state, 1 << 20) > 2 * plan.weight * (1 << 20):
        return True
    choice.is_held_out = plan.holdout_spacing and n > 0 and random_below(&state, plan.holdout_spacing) == 0
    choice.is_held_out &= not context.is_multilabel  # An exemplar knows only one of its tags, so it is no test.
    choice.is_offered = choice.is_held_out or n < tuning.MIN_EXEMPLARS or probability < tuning.MAX_EXEMPLAR_PROBABILITY
    if not choice.is_offered:
        return True
    # A model of few classes can afford larger reservoirs.
    if n < max(tuning.EXEMPLAR_RESERVOIR, <uint32_t>(MAX_EXEMPLARS // max(context.classes.n, 1))):
        choice.slot = n
        return capacity_for(n) > n or reserve_exemplars(prototype, n + 1, stride)
    # A full reservoir takes the example with probability n / n_offered. With forgetting, only the offers that a class
    # of usual size still remembers count, so that new examples keep replacing old ones.
    cdef double max_offers = 1 / max(context.forgetting * context.classes.n, 1e-18)
    cdef uint64_t slot = random_below(&state, <uint64_t>max(<double>n, min(prototype.n_offered + 1.0, max_offers)))
    choice.slot = <int>slot if slot < n else -1
    choice.is_held_out &= slot < n
    return True


cdef void store_exemplar(
    DenseIndex* index, const Context* context, int32_t class_id, const float* z, const int32_t* rivals,
    ExemplarChoice choice,
) noexcept nogil:
    """Carry out the choice: count the offer, and write the example and its rivals into the chosen slot, if any."""
    cdef Prototype* prototype = prototype_of(index, class_id)
    prototype.n_offered += choice.is_offered and prototype.n_offered < 0xFFFFFFFFU
    if choice.slot < 0:
        return
    set_exemplar_count(index, prototype, max(prototype.n_exemplars, <uint32_t>choice.slot + 1))
    cdef Exemplar* exemplar = exemplar_at(index, prototype, choice.slot)
    kernels.encode_exemplar(z, index.stride, exemplar)
    exemplar.epoch, exemplar.is_held_out = context.clock.epoch, choice.is_held_out
    memcpy(rivals_at(prototype, choice.slot), rivals, 4 * N_EXEMPLAR_RIVALS)


cdef void drop_exemplar(DenseIndex* index, int32_t class_id, uint32_t slot) noexcept nogil:
    """Drop an exemplar, and move the class's last one into its slot."""
    cdef Prototype* prototype = prototype_of(index, class_id)
    cdef uint32_t n = prototype.n_exemplars - 1
    if n == 0:
        drop_exemplars(index, class_id)
        return
    memmove(exemplar_at(index, prototype, slot), exemplar_at(index, prototype, n), sizeof(Exemplar) + index.stride)
    memmove(rivals_at(prototype, slot), rivals_at(prototype, n), 4 * N_EXEMPLAR_RIVALS)
    set_exemplar_count(index, prototype, n)
    if capacity_for(n) == n:  # If the blocks cannot shrink, the exemplars are still right in the larger ones.
        reserve_exemplars(prototype, n, index.stride)


cdef void drop_identical_exemplar(DenseIndex* index, int32_t class_id, const NeighborStats* stats) noexcept nogil:
    """Drop the class's nearest exemplar if it is the example's own vector."""
    if stats.slot >= 0 and stats.nearest < MAX_IDENTICAL_DISTANCE:
        drop_exemplar(index, class_id, stats.slot)


cdef void drop_old_exemplars(DenseIndex* index, const Context* context, int32_t class_id) noexcept nogil:
    """Drop the exemplars that forgetting has outdated. One stays, or a rare class would lose them all."""
    cdef Prototype* prototype = prototype_of(index, class_id)
    cdef uint32_t slot = 0
    while slot < prototype.n_exemplars and prototype.n_exemplars > 1:
        if <uint32_t>(context.clock.epoch - exemplar_at(index, prototype, slot).epoch) > tuning.MAX_EXEMPLAR_AGE:
            drop_exemplar(index, class_id, slot)
        else:
            slot += 1


cdef void decay_random_class(DenseIndex* index, Context* context) noexcept nogil:
    """Apply the forgetting to one random class, so that classes which no longer come age too."""
    cdef int32_t class_id = random_below(&context.random_state, index.n_rows)
    if apply_lazy_decay(index, context, class_id):
        drop_old_exemplars(index, context, class_id)


cdef int32_t random_class_with_exemplars(const DenseIndex* index, uint64_t* random_state) noexcept nogil:
    """Return the first class with an exemplar, counting on from a random one."""
    cdef int32_t class_id = random_below(random_state, index.n_rows)
    while prototype_of(index, class_id).n_exemplars == 0:
        class_id = (class_id + 1) % index.n_rows
    return class_id


cdef void drop_random_exemplar(DenseIndex* index, uint64_t* random_state) noexcept nogil:
    """Drop the last exemplar of the larger of two random classes. The index must have an exemplar."""
    cdef int32_t class_id = random_class_with_exemplars(index, random_state)
    cdef int32_t other = random_class_with_exemplars(index, random_state)
    if prototype_of(index, other).n_exemplars > prototype_of(index, class_id).n_exemplars:
        class_id = other
    drop_exemplar(index, class_id, prototype_of(index, class_id).n_exemplars - 1)
