/* The operations of simd_f32.h that need AVX-512's own instructions. */
#define F(a) ((__m512)(a).part[0])
#define I(a) ((__m512i)(a).part[0])

ALWAYS_INLINE unsigned less_bits(Floats a, Floats b) { return _mm512_cmp_ps_mask(F(a), F(b), _CMP_LT_OQ); }
ALWAYS_INLINE unsigned int_less_bits(Ints a, Ints b) { return _mm512_cmplt_epi32_mask(I(a), I(b)); }
ALWAYS_INLINE unsigned int_equal_bits(Ints a, Ints b) { return _mm512_cmpeq_epi32_mask(I(a), I(b)); }

LANEWISE(Floats, minimum(Floats a, Floats b), (float_part)_mm512_min_ps(F(a), F(b)))
LANEWISE(Floats, maximum(Floats a, Floats b), (float_part)_mm512_max_ps(F(a), F(b)))
LANEWISE(Floats, square_root(Floats a), (float_part)_mm512_sqrt_ps(F(a)))
LANEWISE(Ints, int_minimum(Ints a, Ints b), (int_part)_mm512_min_epi32(I(a), I(b)))
LANEWISE(Floats, where_less(Floats a, Floats b, Floats yes, Floats no),
         (float_part)_mm512_mask_blend_ps(less_bits(a, b), F(no), F(yes)))
LANEWISE(Ints, int_where_less(Ints a, Ints b, Ints yes, Ints no),
         (int_part)_mm512_mask_blend_epi32(int_less_bits(a, b), I(no), I(yes)))

LANEWISE(Floats, where_equal(Ints a, Ints b, Floats yes, Floats no),
         (float_part)_mm512_mask_blend_ps(int_equal_bits(a, b), F(no), F(yes)))
LANEWISE(Floats, where_bits(unsigned bits, Floats yes), (float_part)_mm512_maskz_mov_ps((__mmask16)bits, F(yes)))
LANEWISE(Floats, load_alternate(const float *pairs, int which), (float_part)_mm512_permutex2var_ps(
         F(load(pairs)), I(int_add(shift_left(lane_numbers(), 1), int_splat(which))), F(load(pairs + 16))))
LANEWISE(Ints, load_bytes(const uint8_t *from), (int_part)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from)))
LANEWISE(Floats, pick(const float *table, Ints indices), (float_part)_mm512_permutexvar_ps(I(indices), F(load(table))))

ALWAYS_INLINE float least(Floats a) {
    __m256 eight = _mm256_min_ps(_mm512_castps512_ps256(F(a)), _mm512_extractf32x8_ps(F(a), 1));
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}
ALWAYS_INLINE int32_t int_least(Ints a) { return _mm512_reduce_min_epi32(I(a)); }

ALWAYS_INLINE unsigned flag_bits(const uint8_t *flags, int mask, int unwanted) {
    __m128i masked = _mm_and_si128(_mm_loadu_si128((const __m128i *)flags), _mm_set1_epi8((char)mask));
    return _mm_cmpneq_epi8_mask(masked, _mm_set1_epi8((char)unwanted));
}

/* Compressing in a register and then storing is much quicker on AMD than the fused instruction. */
ALWAYS_INLINE void pack(int32_t *to, Ints a, unsigned bits) {
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(I(a), (__mmask16)bits, I(a)));
}

#undef F
#undef I

ALWAYS_INLINE Ints count_if_less(Ints counts, Ints a, Ints b) {
    return int_where_less(a, b, int_add(counts, int_splat(1)), counts);
}
