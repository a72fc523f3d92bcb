# Exemplars teach the classes' weights again, which gives one pass much of the accuracy of several.

cdef inline int32_t metropolis_step(const DenseIndex* index, int32_t class_id, uint64_t* random_state) noexcept nogil:
    """Take a step of a random walk that visits each class in proportion to its number of exemplars."""
    cdef uint64_t draw = random_below(random_state, <uint64_t>1 << 62)
    # The top 32 bits of the draw propose a class, and the low 24 accept it with the ratio of the two counts.
    cdef int32_t proposed = (draw >> 30) * index.n_rows >> 32
    cdef uint64_t current_count = prototype_of(index, class_id).n_exemplars
    cdef uint64_t proposed_count = prototype_of(index, proposed).n_exemplars
    return proposed if (draw & 0xFFFFFF) * current_count < proposed_count << 24 else class_id


cdef void replay_exemplars(DenseIndex* index, DenseWorkspace* work, Context* context, int32_t class_id) noexcept nogil:
    """Replay a few random exemplars against their stored rivals, with no search. The walk starts at the class."""
    cdef ExemplarRef drawn[N_REPLAYED_EXEMPLARS]
    cdef int i, slot, n = 0
    for _ in range(N_REPLAYED_EXEMPLARS):
        class_id = metropolis_step(index, class_id, &context.random_state)
        prototype = prototype_of(index, class_id)
        if prototype.n_exemplars:
            slot = random_below(&context.random_state, prototype.n_exemplars)
            prefetch_bytes(exemplar_at(index, prototype, slot), min(sizeof(Exemplar) + index.stride + 48, <size_t>512))
            prefetch(rivals_at(prototype, slot))
            prefetch(rivals_at(prototype, slot) + N_EXEMPLAR_RIVALS - 1)
            drawn[n] = ExemplarRef(class_id=class_id, slot=slot)
            n += 1
    for i in range(n):
        prototype = prototype_of(index, drawn[i].class_id)
        exemplar = exemplar_at(index, prototype, drawn[i].slot)
        exemplar.is_held_out = False
        kernels.decode_exemplar(exemplar, index.stride, &work.replayed, False)
        step_against_rivals(index, &work.replayed, drawn[i].class_id, rivals_at(prototype, drawn[i].slot), 1)


cdef ExemplarRef replay_with_search(
    DenseIndex* index, DenseWorkspace* work, Context* context, Py_ssize_t k
) noexcept nogil:
    """Replay one random exemplar against its k present neighbors, which may be classes that came after it.

    A held-out exemplar takes no step. It is returned instead, with its direction in `work.replayed` and its neighbors
    in `work.neighbors`, for the caller to score. Otherwise the class id of the result is NO_CLASS.
    """
    cdef int32_t class_id = random_below(&context.random_state, index.n_rows)
    for _ in range(tuning.N_METROPOLIS_STEPS):
        class_id = metropolis_step(index, class_id, &context.random_state)
    cdef Prototype* prototype = prototype_of(index, class_id)
    if prototype.n_exemplars == 0:
        return ExemplarRef(class_id=NO_CLASS, slot=-1)
    cdef int slot = random_below(&context.random_state, prototype.n_exemplars)
    decode_in_both_scales(index, work, ExemplarRef(class_id=class_id, slot=slot))
    find_neighbors(index, work, context, &work.replayed, k)
    choose_rivals(work, class_id, rivals_at(prototype, slot))
    if exemplar_at(index, prototype, slot).is_held_out:
        return ExemplarRef(class_id=class_id, slot=slot)
    step_against_rivals(index, in_scale_of(index, &work.replayed, class_id), class_id, rivals_at(prototype, slot), 1)
    return ExemplarRef(class_id=NO_CLASS, slot=-1)
