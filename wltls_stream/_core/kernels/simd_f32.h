/* A chunk is sixteen floats or ints, held in as many registers, or parts, as the instruction set needs.
 * Every operation gives the same bits on every set, so the kernels built on them do too. */
#ifndef WLTLS_SIMD_F32_H
#define WLTLS_SIMD_F32_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "../base/platform.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define PER_PART 16
#elif defined(__AVX2__)
#include <immintrin.h>
#define PER_PART 8
#elif defined(__GNUC__) && defined(__aarch64__)
#include <arm_neon.h>
#define PER_PART 4
#elif defined(__GNUC__)
#define PER_PART 4
#else
#define PER_PART 1
#endif

#if PER_PART > 1
typedef float float_part __attribute__((vector_size(4 * PER_PART)));
typedef int32_t int_part __attribute__((vector_size(4 * PER_PART)));
typedef uint32_t unsigned_part __attribute__((vector_size(4 * PER_PART)));
#define ALL_ONES_IF(condition) (condition)
#define CONVERT(value, type) __builtin_convertvector(value, type)
#define EACH_PART _Pragma("GCC unroll 4") for (int p = 0; p < 16 / PER_PART; p++)
#else
typedef float float_part;
typedef int32_t int_part;
typedef uint32_t unsigned_part;
#define ALL_ONES_IF(condition) (-(int32_t)(condition))
#define CONVERT(value, type) ((type)(value))
#define EACH_PART for (int p = 0; p < 16; p++)
#endif

typedef struct { float_part part[16 / PER_PART]; } Floats;
typedef struct { int_part part[16 / PER_PART]; } Ints;

#if defined(__GNUC__)
/* A call would pass these structs through memory, so the kernels' inline functions are always inlined. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#endif

#define LANEWISE(type, signature, value) \
    ALWAYS_INLINE type signature { type r; EACH_PART r.part[p] = value; return r; }
#define COPIED(type, signature, source) \
    ALWAYS_INLINE type signature { type r; EACH_PART memcpy(&r.part[p], source, 4 * PER_PART); return r; }
#define A a.part[p]
#define B b.part[p]

COPIED(Floats, load(const float *from), from + p * PER_PART)
COPIED(Ints, int_load(const int32_t *from), from + p * PER_PART)
COPIED(Floats, as_floats(Ints a), &A)
COPIED(Ints, as_ints(Floats a), &A)
ALWAYS_INLINE void store(float *to, Floats a) { EACH_PART memcpy(to + p * PER_PART, &A, 4 * PER_PART); }
ALWAYS_INLINE void int_store(int32_t *to, Ints a) { EACH_PART memcpy(to + p * PER_PART, &A, 4 * PER_PART); }

LANEWISE(Floats, splat(float x), x - (float_part){0})
LANEWISE(Floats, add(Floats a, Floats b), A + B)
LANEWISE(Floats, sub(Floats a, Floats b), A - B)
LANEWISE(Floats, mul(Floats a, Floats b), A * B)
LANEWISE(Floats, divide(Floats a, Floats b), A / B)
LANEWISE(Floats, to_floats(Ints a), CONVERT(A, float_part))
LANEWISE(Ints, int_splat(int32_t x), x - (int_part){0})
/* These wrap around on overflow, because lanes that are not in use may hold anything. */
LANEWISE(Ints, int_add(Ints a, Ints b), (int_part)((unsigned_part)A + (unsigned_part)B))
LANEWISE(Ints, int_sub(Ints a, Ints b), (int_part)((unsigned_part)A - (unsigned_part)B))
LANEWISE(Ints, int_mul(Ints a, Ints b), (int_part)((unsigned_part)A * (unsigned_part)B))
LANEWISE(Ints, shift_left(Ints a, int bits), (int_part)((unsigned_part)A << bits))
LANEWISE(Ints, int_and(Ints a, Ints b), A & B)
LANEWISE(Ints, shift_right(Ints a, int bits), A >> bits)

ALWAYS_INLINE Ints lane_numbers(void) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return int_load(numbers);
}

ALWAYS_INLINE Ints lane_bits(void) {
    static const int32_t bits[16] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    return int_load(bits);
}

#if PER_PART == 16
#include "simd_f32_avx512.h"
#elif PER_PART == 8
#include "simd_f32_avx2.h"
#elif PER_PART == 4 && defined(__aarch64__)
#include "simd_f32_neon.h"
#else
#include "simd_f32_portable.h"
#endif

#if PER_PART < 16
LANEWISE(Ints, blend(Ints mask, Ints a, Ints b), (mask.part[p] & A) | (~mask.part[p] & B))
LANEWISE(Ints, less_mask(Floats a, Floats b), ALL_ONES_IF(A < B))
LANEWISE(Ints, int_less_mask(Ints a, Ints b), ALL_ONES_IF(A < B))
LANEWISE(Ints, int_equal_mask(Ints a, Ints b), ALL_ONES_IF(A == B))

ALWAYS_INLINE Floats where_less(Floats a, Floats b, Floats yes, Floats no) {
    return as_floats(blend(less_mask(a, b), as_ints(yes), as_ints(no)));
}
ALWAYS_INLINE Ints int_where_less(Ints a, Ints b, Ints yes, Ints no) { return blend(int_less_mask(a, b), yes, no); }
ALWAYS_INLINE Ints count_if_less(Ints counts, Ints a, Ints b) { return int_sub(counts, int_less_mask(a, b)); }
ALWAYS_INLINE Floats where_equal(Ints a, Ints b, Floats yes, Floats no) {
    return as_floats(blend(int_equal_mask(a, b), as_ints(yes), as_ints(no)));
}
ALWAYS_INLINE Floats where_bits(unsigned bits, Floats yes) {
    return where_equal(int_and(int_splat((int32_t)bits), lane_bits()), lane_bits(), yes, splat(0));
}
ALWAYS_INLINE unsigned less_bits(Floats a, Floats b) { return bits_of(less_mask(a, b)); }
ALWAYS_INLINE unsigned int_less_bits(Ints a, Ints b) { return bits_of(int_less_mask(a, b)); }
ALWAYS_INLINE unsigned int_equal_bits(Ints a, Ints b) { return bits_of(int_equal_mask(a, b)); }
#endif

#if PER_PART < 8
ALWAYS_INLINE Floats load_alternate(const float *pairs, int which) {
    float lanes[16];
    for (int i = 0; i < 16; i++) lanes[i] = pairs[2 * i + which];
    return load(lanes);
}
ALWAYS_INLINE Ints load_bytes(const uint8_t *from) {
    int32_t lanes[16];
    for (int i = 0; i < 16; i++) lanes[i] = from[i];
    return int_load(lanes);
}
ALWAYS_INLINE Floats pick(const float *table, Ints indices) {
    int32_t at[16];
    float lanes[16];
    int_store(at, indices);
    for (int i = 0; i < 16; i++) lanes[i] = table[at[i] & 15];
    return load(lanes);
}
#endif

/* Every instruction set adds the lanes in this order, so that all round alike. */
ALWAYS_INLINE float total(Floats a) {
    float lanes[16];
    store(lanes, a);
    for (int i = 0; i < 8; i++) lanes[i] += lanes[i + 8];
    for (int i = 0; i < 4; i++) lanes[i] += lanes[i + 4];
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

#undef A
#undef B
#endif
