/* The operations of simd_i16.h, as loops that compilers vectorise where they can. */
typedef struct { int16_t all[32]; } Shorts;
typedef struct { uint32_t all; } Sums;

#if defined(__GNUC__)
#define EACH_SHORT _Pragma("GCC unroll 4") for (int i = 0; i < 32; i++) /* A full unroll would not be vectorised. */
#else
#define EACH_SHORT for (int i = 0; i < 32; i++)
#endif

ALWAYS_INLINE Shorts short_load(const int16_t *from) { Shorts a; memcpy(a.all, from, 64); return a; }
ALWAYS_INLINE Shorts byte_load(const int8_t *from) { Shorts a; EACH_SHORT a.all[i] = from[i]; return a; }
ALWAYS_INLINE Sums no_sums(void) { Sums sums = {0}; return sums; }
ALWAYS_INLINE Sums add_products(Sums sums, Shorts a, Shorts b) {
    EACH_SHORT sums.all += (uint32_t)(a.all[i] * b.all[i]);
    return sums;
}
ALWAYS_INLINE void store_totals(int32_t *to, Sums a, Sums b, Sums c, Sums d) {
    to[0] = (int32_t)a.all, to[1] = (int32_t)b.all, to[2] = (int32_t)c.all, to[3] = (int32_t)d.all;
}
ALWAYS_INLINE void add_fraction(int16_t *to, Shorts a, int16_t fraction) {
    EACH_SHORT {
        int32_t sum = to[i] + ((a.all[i] * fraction + 0x4000) >> 15);
        to[i] = (int16_t)(sum < INT16_MIN ? INT16_MIN : sum > INT16_MAX ? INT16_MAX : sum);
    }
}
