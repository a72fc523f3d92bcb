# Scalar maths and random numbers. Unlike libm's functions, these give the same bits on every machine.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy


cdef inline double natural_log(double x) noexcept nogil:
    """Return ln x for a positive, normal x, with an error below 1e-10."""
    cdef int64_t bits, exponent
    memcpy(&bits, &x, 8)
    exponent = (bits - 0x3FE6A09E667F3BCDLL) >> 52  # This leaves a mantissa between sqrt(1/2) and sqrt(2).
    bits -= exponent * 0x10000000000000LL
    memcpy(&x, &bits, 8)
    cdef double s = (x - 1) / (x + 1), z = s * s
    cdef double series = 2 + z * (2. / 3 + z * (2. / 5 + z * (2. / 7 + z * (2. / 9 + z * (2. / 11)))))
    return exponent * 0.6931471805599453 + s * series


cdef inline double log_one_plus(double x) noexcept nogil:
    return x * (1 - 0.5 * x) if x < 1e-5 else natural_log(1 + x)


cdef inline double exponential(double x) noexcept nogil:
    """Return exp(x) for x clamped to [-80, 80], with a relative error below 1e-8."""
    x = max(-80.0, min(80.0, x))
    cdef int64_t n = <int64_t>(x * 1.4426950408889634 + 1023.5), bits = n << 52
    cdef double power, r = x - (n - 1023) * 0.6931471805599453
    memcpy(&power, &bits, 8)
    return power * (1 + r * (1 + r * (.5 + r * (1. / 6 + r * (1. / 24 + r * (1. / 120 + r * (1. / 720 + r / 5040)))))))


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """Scramble the bits with the finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline uint64_t random_below(uint64_t* state, uint64_t bound) noexcept nogil:
    """Advance a SplitMix64 generator, and return a number from 0 to bound - 1."""
    state[0] += 0x9E3779B97F4A7C15ULL
    return mix(state[0]) % bound
