/* The operations of simd_f32.h that need NEON's own instructions. */
#define F(part) ((float32x4_t)(part))
#define I(part) ((int32x4_t)(part))

/* Not vminq and vmaxq: they prefer NaN and order the two zeros, where the other sets answer with the second operand. */
ALWAYS_INLINE float32x4_t lesser(float32x4_t a, float32x4_t b) { return vbslq_f32(vcltq_f32(a, b), a, b); }
ALWAYS_INLINE float32x4_t greater(float32x4_t a, float32x4_t b) { return vbslq_f32(vcgtq_f32(a, b), a, b); }

LANEWISE(Floats, minimum(Floats a, Floats b), (float_part)lesser(F(A), F(B)))
LANEWISE(Floats, maximum(Floats a, Floats b), (float_part)greater(F(A), F(B)))
LANEWISE(Floats, square_root(Floats a), (float_part)vsqrtq_f32(F(A)))
LANEWISE(Ints, int_minimum(Ints a, Ints b), (int_part)vminq_s32(I(A), I(B)))

ALWAYS_INLINE float least(Floats a) {
    float32x4_t four = lesser(lesser(F(a.part[0]), F(a.part[2])), lesser(F(a.part[1]), F(a.part[3])));
    float32x4_t two = lesser(four, vextq_f32(four, four, 2));
    return vgetq_lane_f32(lesser(two, vrev64q_f32(two)), 0);
}

ALWAYS_INLINE int32_t int_least(Ints a) {
    return vminvq_s32(vminq_s32(vminq_s32(I(a.part[0]), I(a.part[2])), vminq_s32(I(a.part[1]), I(a.part[3]))));
}

/* NEON cannot gather the lanes' signs, so each lane keeps its own bit and they are summed. */
ALWAYS_INLINE unsigned bits_of_halves(int16x8_t low, int16x8_t high) {
    static const uint16_t bits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    uint16x8_t both = vsliq_n_u16(vreinterpretq_u16_s16(low), vreinterpretq_u16_s16(high), 8);
    return vaddvq_u16(vandq_u16(both, vmulq_n_u16(vld1q_u16(bits), 0x101)));
}

ALWAYS_INLINE unsigned bits_of(Ints mask) {
    return bits_of_halves(vuzp1q_s16((int16x8_t)mask.part[0], (int16x8_t)mask.part[1]),
                          vuzp1q_s16((int16x8_t)mask.part[2], (int16x8_t)mask.part[3]));
}

ALWAYS_INLINE unsigned flag_bits(const uint8_t *flags, int mask, int unwanted) {
    uint8x16_t masked = vandq_u8(vld1q_u8(flags), vdupq_n_u8((uint8_t)mask));
    int8x16_t equal = vreinterpretq_s8_u8(vceqq_u8(masked, vdupq_n_u8((uint8_t)unwanted)));
    return 0xFFFF ^ bits_of_halves(vmovl_s8(vget_low_s8(equal)), vmovl_high_s8(equal));
}

/* For each choice among four lanes, the bytes of the chosen ones. */
#define LANE(n) (0x03020100u + 0x04040404u * (n))
static const uint32_t pack_orders[16][4] = {
    {0},       {LANE(0)},          {LANE(1)},          {LANE(0), LANE(1)},
    {LANE(2)}, {LANE(0), LANE(2)}, {LANE(1), LANE(2)}, {LANE(0), LANE(1), LANE(2)},
    {LANE(3)}, {LANE(0), LANE(3)}, {LANE(1), LANE(3)}, {LANE(0), LANE(1), LANE(3)},
    {LANE(2), LANE(3)}, {LANE(0), LANE(2), LANE(3)}, {LANE(1), LANE(2), LANE(3)}, {LANE(0), LANE(1), LANE(2), LANE(3)},
};

ALWAYS_INLINE void pack(int32_t *to, Ints a, unsigned bits) {
    EACH_PART {
        unsigned own = bits >> 4 * p & 0xF;
        uint8x16_t order = vreinterpretq_u8_u32(vld1q_u32(pack_orders[own]));
        vst1q_s32(to, vreinterpretq_s32_u8(vqtbl1q_u8((uint8x16_t)A, order)));
        to += 0x4332322132212110u >> 4 * own & 0xF; /* Each digit counts the ones of its position. */
    }
}

#undef LANE
#undef F
#undef I
