# A reservoir of examples that came in a run of one label. Their class is then too easy to predict, so they cannot
# teach the ranker when they come. A held-out one goes only into the postings, and is scored later without them.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..base.base cimport release
from ..base.sizes cimport BLOCK_OVERHEAD


cdef enum:  # These are part of the file format.
    MAX_HELD_OUT = 1024
    MAX_HELD_OUT_FEATURES = 1024


cdef struct HoldoutFeature:
    uint64_t hash
    float value
    float added  # What it added to its class's posting.
    int32_t word  # As in its `Entry`.


cdef struct HoldoutExample:
    HoldoutFeature* features
    double weight
    int32_t class_id
    uint32_t n
    uint32_t epoch  # When it came.


cdef struct Holdout:
    HoldoutExample* examples  # It has room for MAX_HELD_OUT, or is NULL while there is none.
    size_t n
    size_t feature_bytes
    uint32_t max_features  # No example has more, so a workspace with this room can score any of them.


cdef inline size_t holdout_feature_bytes(size_t n_features) noexcept nogil:
    return n_features * sizeof(HoldoutFeature) + BLOCK_OVERHEAD


cdef inline size_t holdout_bytes(const Holdout* holdout) noexcept nogil:
    return holdout.feature_bytes + MAX_HELD_OUT * sizeof(HoldoutExample) + BLOCK_OVERHEAD if holdout.n else 0


cdef inline void holdout_add(Holdout* holdout, HoldoutExample example) noexcept nogil:
    holdout.examples[holdout.n] = example
    holdout.n += 1
    holdout.feature_bytes += holdout_feature_bytes(example.n)
    holdout.max_features = max(holdout.max_features, example.n)


cdef inline void holdout_remove(Holdout* holdout, size_t slot) noexcept nogil:
    """Free an example, and move the last one into its slot."""
    holdout.feature_bytes -= holdout_feature_bytes(holdout.examples[slot].n)
    release(holdout.examples[slot].features)
    holdout.n -= 1
    holdout.examples[slot] = holdout.examples[holdout.n]
    if holdout.n == 0:
        release(holdout.examples)
        holdout.examples = NULL
