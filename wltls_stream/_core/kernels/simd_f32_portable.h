/* The operations of simd_f32.h that have no operator, as loops that compilers vectorise where they can. */
#define LOOPED(type, element, reader, writer, signature, value) \
    ALWAYS_INLINE type signature { \
        element x[16], y[16]; \
        writer(x, a); \
        writer(y, b); \
        for (int i = 0; i < 16; i++) x[i] = value; \
        return reader(x); \
    }
#define LEAST(type, element, writer, name) \
    ALWAYS_INLINE element name(type a) { \
        element x[16]; \
        writer(x, a); \
        for (int half = 8; half; half /= 2) \
            for (int i = 0; i < half; i++) x[i] = x[i] < x[i + half] ? x[i] : x[i + half]; \
        return x[0]; \
    }

LOOPED(Floats, float, load, store, minimum(Floats a, Floats b), x[i] < y[i] ? x[i] : y[i])
LOOPED(Floats, float, load, store, maximum(Floats a, Floats b), x[i] > y[i] ? x[i] : y[i])
LOOPED(Ints, int32_t, int_load, int_store, int_minimum(Ints a, Ints b), x[i] < y[i] ? x[i] : y[i])
LEAST(Floats, float, store, least)
LEAST(Ints, int32_t, int_store, int_least)

ALWAYS_INLINE Floats square_root(Floats a) {
    float x[16];
    store(x, a);
    for (int i = 0; i < 16; i++) x[i] = sqrtf(x[i]);
    return load(x);
}

ALWAYS_INLINE unsigned bits_of(Ints mask) {
    int32_t x[16];
    unsigned bits = 0;
    int_store(x, int_and(mask, lane_bits()));
    for (int i = 0; i < 16; i++) bits |= x[i];
    return bits;
}

ALWAYS_INLINE unsigned flag_bits(const uint8_t *flags, int mask, int unwanted) {
    int32_t x[16];
    for (int i = 0; i < 16; i++) x[i] = -((flags[i] & mask) != unwanted);
    return bits_of(int_load(x));
}

ALWAYS_INLINE void pack(int32_t *to, Ints a, unsigned bits) {
    int32_t x[16];
    int_store(x, a);
    for (; bits; bits &= bits - 1) *to++ = x[lowest_bit(bits)];
}
