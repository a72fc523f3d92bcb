/* The operations of simd_f32.h that need AVX2's own instructions. */
ALWAYS_INLINE unsigned bits_of(Ints mask) {
    return _mm256_movemask_ps((__m256)mask.part[0]) | _mm256_movemask_ps((__m256)mask.part[1]) << 8;
}

LANEWISE(Floats, minimum(Floats a, Floats b), (float_part)_mm256_min_ps((__m256)A, (__m256)B))
LANEWISE(Floats, maximum(Floats a, Floats b), (float_part)_mm256_max_ps((__m256)A, (__m256)B))
LANEWISE(Floats, square_root(Floats a), (float_part)_mm256_sqrt_ps((__m256)A))
LANEWISE(Ints, int_minimum(Ints a, Ints b), (int_part)_mm256_min_epi32((__m256i)A, (__m256i)B))

ALWAYS_INLINE __m256 alternate(__m256 a, __m256 b, int which) {
    __m256 mixed = which ? _mm256_shuffle_ps(a, b, 0xDD) : _mm256_shuffle_ps(a, b, 0x88);
    return (__m256)_mm256_permute4x64_pd((__m256d)mixed, 0xD8);
}

LANEWISE(Floats, load_alternate(const float *pairs, int which),
         (float_part)alternate(_mm256_loadu_ps(pairs + 16 * p), _mm256_loadu_ps(pairs + 16 * p + 8), which))
LANEWISE(Ints, load_bytes(const uint8_t *from),
         (int_part)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(from + 8 * p))))
LANEWISE(Floats, pick(const float *table, Ints a), (float_part)_mm256_blendv_ps(
         _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)A),
         _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), (__m256i)A), (__m256)_mm256_slli_epi32((__m256i)A, 28)))

ALWAYS_INLINE float least(Floats a) {
    __m256 eight = _mm256_min_ps((__m256)a.part[0], (__m256)a.part[1]);
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}

ALWAYS_INLINE int32_t int_least(Ints a) {
    __m256i eight = _mm256_min_epi32((__m256i)a.part[0], (__m256i)a.part[1]);
    __m128i four = _mm_min_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    __m128i two = _mm_min_epi32(four, _mm_shuffle_epi32(four, 0x4E));
    return _mm_cvtsi128_si32(_mm_min_epi32(two, _mm_shuffle_epi32(two, 0xB1)));
}

ALWAYS_INLINE unsigned flag_bits(const uint8_t *flags, int mask, int unwanted) {
    __m128i masked = _mm_and_si128(_mm_loadu_si128((const __m128i *)flags), _mm_set1_epi8((char)mask));
    return 0xFFFF ^ _mm_movemask_epi8(_mm_cmpeq_epi8(masked, _mm_set1_epi8((char)unwanted)));
}

/* For each byte, the positions of its set bits, four bits to a position. */
#define PUSH(bits, lane, rest) ((bits) >> (lane) & 1 ? (uint32_t)(rest) << 4 | (lane) : (rest))
#define NIBBLE(bits) PUSH(bits, 0, PUSH(bits, 1, PUSH(bits, 2, PUSH(bits, 3, 0))))
#define ONES(bits) (((bits) & 1) + ((bits) >> 1 & 1) + ((bits) >> 2 & 1) + ((bits) >> 3 & 1))
#define ORDER(high, low) (NIBBLE(low) | (NIBBLE(high) | 0x4444u) << 4 * ONES(low))
#define ORDERS_4(high, low) ORDER(high, low), ORDER(high, low + 1), ORDER(high, low + 2), ORDER(high, low + 3)
#define ORDERS_16(high) ORDERS_4(high, 0), ORDERS_4(high, 4), ORDERS_4(high, 8), ORDERS_4(high, 12)
#define ORDERS_64(high) ORDERS_16(high), ORDERS_16(high + 1), ORDERS_16(high + 2), ORDERS_16(high + 3)
static const uint32_t pack_orders[256] = {ORDERS_64(0), ORDERS_64(4), ORDERS_64(8), ORDERS_64(12)};

ALWAYS_INLINE void pack(int32_t *to, Ints a, unsigned bits) {
    EACH_PART {
        unsigned own = bits >> 8 * p & 0xFF;
        __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)pack_orders[own]),
                                          _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
        _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32((__m256i)A, order));
        to += count_bits(own);
    }
}
