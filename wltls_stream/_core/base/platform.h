/* Bit operations, prefetching and processor features, for each compiler. platform.pxd declares them to Cython. */
#ifndef WLTLS_PLATFORM_H
#define WLTLS_PLATFORM_H

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "wltls_stream packs keys into words in little-endian order"
#endif

#if defined(__GNUC__)
#define ALWAYS_INLINE static inline __attribute__((always_inline, unused))
/* Without the asm, GCC takes a function that only prefetches to do nothing, and drops the calls to it. */
#define prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
#define lowest_bit(bits) __builtin_ctz(bits)
#define lowest_long_bit(bits) __builtin_ctzll(bits)
#define highest_bit(bits) (31 - __builtin_clz(bits))
#else
#define ALWAYS_INLINE static inline
#define prefetch(address) ((void)(address))
ALWAYS_INLINE int lowest_bit(unsigned bits) { int n = 0; while (!(bits >> n & 1)) n++; return n; }
ALWAYS_INLINE int lowest_long_bit(unsigned long long bits) { int n = 0; while (!(bits >> n & 1)) n++; return n; }
ALWAYS_INLINE int highest_bit(unsigned bits) { int n = 0; while (bits >>= 1) n++; return n; }
#endif

/* Without the popcnt instruction, the builtin would be a library call. */
ALWAYS_INLINE int count_bits(unsigned bits) {
#if defined(__POPCNT__)
    return __builtin_popcount(bits);
#else
    bits -= bits >> 1 & 0x55555555u;
    bits = (bits & 0x33333333u) + (bits >> 2 & 0x33333333u);
    return (int)(((bits + (bits >> 4)) & 0x0F0F0F0Fu) * 0x01010101u >> 24);
#endif
}

/* AddressSanitizer sees only the ends of an allocation, unless it is told of the gaps inside one. */
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define GUARD_BYTES 128
#define poison(address, size) ASAN_POISON_MEMORY_REGION(address, size)
#else
#define GUARD_BYTES 0
#define poison(address, size) ((void)0)
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define cpu_has_avx2() \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
#define cpu_has_avx512() (cpu_has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") \
                          && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
/* VBMI2 came with Ice Lake. On older processors, AVX-512 lowers the clock speed by more than it gains. */
#define cpu_likes_avx512() __builtin_cpu_supports("avx512vbmi2")
#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#define cpu_likes_avx512() 0
#endif

#endif
