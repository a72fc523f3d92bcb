# Which examples of a run are held out, and when one is scored. model/replay.pxi does the scoring.

cdef bint should_hold_out(const Stream* stream, const Context* context, const Observation* seen) noexcept nogil:
    """Decide by reservoir sampling. The draw is a hash, because a failure must leave the random state as it was."""
    cdef size_t n = seen.example.n
    cdef size_t size = stream.holdout.feature_bytes + holdout_feature_bytes(n)
    cdef uint64_t n_candidates = max(stream.runs.n_examples_in_runs, <uint64_t>tuning.HOLDOUT_SPACING * MAX_HELD_OUT)
    if context.is_multilabel or not context.has_reranker or not 0 < n <= MAX_HELD_OUT_FEATURES:
        return False
    if size + (MAX_HELD_OUT + 1) * sizeof(HoldoutExample) > seen.max_holdout_bytes:
        return False
    return mix(context.n_examples ^ seen.random_state) % n_candidates < MAX_HELD_OUT


cdef bint reserve_held_out(const Holdout* holdout, StreamWorkspace* work, Py_ssize_t n_features) noexcept nogil:
    work.reserved_features = <HoldoutFeature*>allocate(n_features * sizeof(HoldoutFeature))
    if holdout.n == 0:
        work.reserved_examples = <HoldoutExample*>allocate(MAX_HELD_OUT * sizeof(HoldoutExample))
    return work.reserved_features and (holdout.n or work.reserved_examples)


cdef void hold_out(
    Holdout* holdout, const StreamWorkspace* work, Context* context, const Observation* seen, double weight
) noexcept nogil:
    """Store the example, in place of a random one if the reservoir is full."""
    cdef HoldoutFeature* features = work.reserved_features
    cdef const Entry* entries = seen.example.entries
    cdef double value
    for i in range(seen.example.n):
        value = max(-1e30, min(entries[i].value, 1e30))
        added = weight * fabsf(seen.rerank.terms.values[seen.rerank.terms.term_of_entry[i]])
        features[i] = HoldoutFeature(hash=entries[i].hash, value=value, added=added, word=entries[i].word)
    if holdout.n == 0:
        holdout.examples = work.reserved_examples
    if holdout.n == MAX_HELD_OUT:
        holdout_remove(holdout, random_below(&context.random_state, MAX_HELD_OUT))
    holdout_add(holdout, HoldoutExample(
        features=features, weight=weight, class_id=work.label_key, n=seen.example.n, epoch=context.clock.epoch
    ))


cdef const HoldoutExample* draw_held_out(const Stream* stream, Context* context) noexcept nogil:
    """Now and then, return a random held-out example that is not of the present run's class. Otherwise return NULL."""
    cdef const Holdout* holdout = &stream.holdout
    if context.is_multilabel:
        return NULL
    cdef double fullness = min(1.0, holdout.n / tuning.FULL_HOLDOUT)
    cdef double rate = tuning.HOLDOUT_SCORING_RATE * fullness * stream.runs.n_examples_in_runs / context.n_examples
    if random_below(&context.random_state, 1 << 20) >= rate * (1 << 20):
        return NULL
    cdef const HoldoutExample* example = holdout.examples + random_below(&context.random_state, holdout.n)
    return example if example.class_id != latest_class(stream) else NULL


cdef double held_out_decay(const Stream* stream) noexcept nogil:
    """Return how much the ranker's precision decays after a held-out example, since the same ones come again."""
    return 1 - 1 / (tuning.HOLDOUT_MEMORY * max(<double>stream.holdout.n, tuning.FULL_HOLDOUT))
