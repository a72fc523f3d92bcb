/* The operations of simd_i16.h in NEON. */
#include <arm_neon.h>

typedef struct { int16x8_t part[4]; } Shorts;
typedef struct { int32x4_t low, high; } Sums; /* With two sums, a product need not wait for the last. */

#define EACH_QUARTER _Pragma("GCC unroll 4") for (int p = 0; p < 4; p++)

ALWAYS_INLINE Shorts short_load(const int16_t *from) {
    Shorts a;
    EACH_QUARTER a.part[p] = vld1q_s16(from + 8 * p);
    return a;
}
ALWAYS_INLINE Shorts byte_load(const int8_t *from) {
    int8x16_t a = vld1q_s8(from), b = vld1q_s8(from + 16);
    return (Shorts){{vmovl_s8(vget_low_s8(a)), vmovl_high_s8(a), vmovl_s8(vget_low_s8(b)), vmovl_high_s8(b)}};
}
ALWAYS_INLINE Sums no_sums(void) { return (Sums){vdupq_n_s32(0), vdupq_n_s32(0)}; }
ALWAYS_INLINE Sums add_products(Sums sums, Shorts a, Shorts b) {
    EACH_QUARTER {
        sums.low = vmlal_s16(sums.low, vget_low_s16(a.part[p]), vget_low_s16(b.part[p]));
        sums.high = vmlal_high_s16(sums.high, a.part[p], b.part[p]);
    }
    return sums;
}
/* Unsigned, because GCC writes vaddq_s32 as a signed sum, which must not overflow. */
ALWAYS_INLINE uint32x4_t folded(Sums a) {
    return vaddq_u32(vreinterpretq_u32_s32(a.low), vreinterpretq_u32_s32(a.high));
}
ALWAYS_INLINE void store_totals(int32_t *to, Sums a, Sums b, Sums c, Sums d) {
    uint32x4_t totals = vpaddq_u32(vpaddq_u32(folded(a), folded(b)), vpaddq_u32(folded(c), folded(d)));
    vst1q_s32(to, vreinterpretq_s32_u32(totals));
}
ALWAYS_INLINE void add_fraction(int16_t *to, Shorts a, int16_t fraction) {
    EACH_QUARTER vst1q_s16(to + 8 * p, vqaddq_s16(vld1q_s16(to + 8 * p), vqrdmulhq_n_s16(a.part[p], fraction)));
}
