# Forgetting is lazy. Time passes in epochs, and a feature or class catches up when it is next used.

from libc.stdint cimport uint32_t

from .maths cimport exponential


cdef enum:
    EPOCHS_PER_UNIT = 16  # In this many epochs, what was learned falls to 1 / e.

cdef struct Clock:
    double phase  # How much of the current epoch has passed.
    uint32_t epoch  # It may wrap around.


cdef inline double kept_since(const Clock* clock, uint32_t epoch) noexcept nogil:
    """The share that is left of what was known at `epoch`."""
    if epoch == clock.epoch:
        return 1
    return exponential(-min(<double><uint32_t>(clock.epoch - epoch) / EPOCHS_PER_UNIT, 14.0))


cdef inline double evidence_kept(const Clock* clock, uint32_t epoch, double examples) noexcept nogil:
    """The same for a feature's or a class's sums, which keep one example's worth: rare is not the same as outdated."""
    if epoch == clock.epoch or examples <= 1:
        return 1
    return max(kept_since(clock, epoch), 1 / examples)


cdef inline void clock_advance(Clock* clock, double time) noexcept nogil:
    clock.phase += min(time, 14.0) * EPOCHS_PER_UNIT
    clock.epoch += <uint32_t>clock.phase
    clock.phase -= <uint32_t>clock.phase
