/* The operations of simd_i16.h in AVX-512 or AVX2. */
#include <immintrin.h>

ALWAYS_INLINE void store_four_totals(int32_t *to, __m256i a, __m256i b, __m256i c, __m256i d) {
    __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
    _mm_storeu_si128((__m128i *)to, _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}

#if defined(__AVX512BW__)
typedef struct { __m512i all; } Shorts;
typedef struct { __m512i all; } Sums;

ALWAYS_INLINE Shorts short_load(const int16_t *from) { return (Shorts){_mm512_loadu_si512(from)}; }
ALWAYS_INLINE Shorts byte_load(const int8_t *from) {
    return (Shorts){_mm512_cvtepi8_epi16(_mm256_loadu_si256((const __m256i *)from))};
}
ALWAYS_INLINE Sums no_sums(void) { return (Sums){_mm512_setzero_si512()}; }
ALWAYS_INLINE Sums add_products(Sums sums, Shorts a, Shorts b) {
    return (Sums){_mm512_add_epi32(sums.all, _mm512_madd_epi16(a.all, b.all))};
}
ALWAYS_INLINE __m256i folded(Sums a) {
    return _mm256_add_epi32(_mm512_castsi512_si256(a.all), _mm512_extracti64x4_epi64(a.all, 1));
}
ALWAYS_INLINE void store_totals(int32_t *to, Sums a, Sums b, Sums c, Sums d) {
    store_four_totals(to, folded(a), folded(b), folded(c), folded(d));
}
ALWAYS_INLINE void add_fraction(int16_t *to, Shorts a, int16_t fraction) {
    __m512i part = _mm512_mulhrs_epi16(a.all, _mm512_set1_epi16(fraction));
    _mm512_storeu_si512(to, _mm512_adds_epi16(_mm512_loadu_si512(to), part));
}

#else
typedef struct { __m256i low, high; } Shorts;
typedef struct { __m256i all; } Sums;

ALWAYS_INLINE Shorts short_load(const int16_t *from) {
    return (Shorts){_mm256_loadu_si256((const __m256i *)from), _mm256_loadu_si256((const __m256i *)from + 1)};
}
ALWAYS_INLINE Shorts byte_load(const int8_t *from) {
    return (Shorts){_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)from)),
                    _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)from + 1))};
}
ALWAYS_INLINE Sums no_sums(void) { return (Sums){_mm256_setzero_si256()}; }
ALWAYS_INLINE Sums add_products(Sums sums, Shorts a, Shorts b) {
    __m256i products = _mm256_add_epi32(_mm256_madd_epi16(a.low, b.low), _mm256_madd_epi16(a.high, b.high));
    return (Sums){_mm256_add_epi32(sums.all, products)};
}
ALWAYS_INLINE void store_totals(int32_t *to, Sums a, Sums b, Sums c, Sums d) {
    store_four_totals(to, a.all, b.all, c.all, d.all);
}
ALWAYS_INLINE void add_fraction(int16_t *to, Shorts a, int16_t fraction) {
    Shorts old = short_load(to);
    __m256i factor = _mm256_set1_epi16(fraction);
    _mm256_storeu_si256((__m256i *)to, _mm256_adds_epi16(old.low, _mm256_mulhrs_epi16(a.low, factor)));
    _mm256_storeu_si256((__m256i *)to + 1, _mm256_adds_epi16(old.high, _mm256_mulhrs_epi16(a.high, factor)));
}
#endif
