# Forgetting is lazy. Time passes in epochs, and a feature or a class stores the epoch to which its numbers have
# decayed. Readers multiply by the decay since then, and the next update applies it.

from libc.stdint cimport uint32_t

from .maths cimport exponential


cdef enum:
    EPOCHS_PER_UNIT = 16  # In this many epochs, what was learned decays to 1 / e.


cdef struct Clock:
    double phase  # The share of the current epoch that has passed.
    uint32_t epoch  # It may wrap around.


cdef inline double decay_since(const Clock* clock, uint32_t epoch) noexcept nogil:
    """Return the share that is left of what was known at `epoch`."""
    if epoch == clock.epoch:
        return 1
    return exponential(-min(<double><uint32_t>(clock.epoch - epoch) / EPOCHS_PER_UNIT, 14.0))


cdef inline double count_decay(const Clock* clock, uint32_t epoch, double examples) noexcept nogil:
    """Return the decay of sums over so many examples. One example's worth stays, because rare is not outdated."""
    if epoch == clock.epoch or examples <= 1:
        return 1
    return max(decay_since(clock, epoch), 1 / examples)


cdef inline void clock_advance(Clock* clock, double time) noexcept nogil:
    clock.phase += min(time, 14.0) * EPOCHS_PER_UNIT
    clock.epoch += <uint32_t>clock.phase
    clock.phase -= <uint32_t>clock.phase
