# An example's vector, and how near a class's kept examples are to it. The kernels are directions.pxi and vectors.pxi.

from libc.stdint cimport int16_t


cdef enum:  # The joint features of a vector and a class. Their order is part of the file format.
    LINEAR_SCORE
    VECTOR_LOG_EXAMPLES
    VECTOR_INVERSE_EXAMPLES
    MEAN_COSINE
    MEAN_NEARNESS
    NEAREST
    LOOSE_CROWD
    TIGHT_CROWD
    WIDE_CROWD
    LOG_KEPT
    HAS_NONE_KEPT
    LIKENESS  # Above 0 only for a class that has kept a copy: an example within the blur.
    N_VECTOR_JOINT

cdef struct Point:  # Each array has a place for every axis of the stride.
    float* standard  # z.
    int16_t* shorts  # Its direction is (unit * shorts, lift), of length 1.
    float unit
    float lift

cdef struct Nearness:  # Of squared distances D between directions.
    float least
    float second  # Huge if there is only one.
    float loose  # The sum of (D + blur) ** -2.
    float tight  # The sum of (D + blur) ** -6.
    float wide  # The sum of (1 + D / wide_blur) ** -3. Where labels are noisy, many neighbours must have a say.
    int place  # Of the nearest.


cdef inline float least_distance() noexcept nogil:
    """It is added to every D. Bytes cannot tell smaller ones apart."""
    return 2e-5


cdef inline float mean_share() noexcept nogil:
    """A class's vector is what it has learned, plus so many times the direction of its mean."""
    return 10


cdef inline float wide_blur(float blur) noexcept nogil:
    return 600 * blur + least_distance()
