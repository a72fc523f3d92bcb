/* Prints a hash of each SIMD primitive's answers to seeded inputs, for .ci/simd to compare. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels/simd_f32.h"
#include "kernels/simd_i16.h"

#define ROUNDS 65536 /* One for each choice of lanes. */
#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint64_t random_state = 1;

static uint32_t draw(void) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 32);
}

/* Zeros come first, so that the rounds with few edge cases are full of ties between them. */
static const uint32_t FLOAT_EDGES[] = {
    0x00000000, 0x80000000, 0x3F800000, 0x7FC00000, 0xBF800000, 0x7F800000, 0xFF800000, 0xFFC00001,
    0x7F800001, 0x00000001, 0x80000001, 0x007FFFFF, 0x00800000, 0x7F7FFFFF, 0xFF7FFFFF, 0x3F800001,
};
static const int32_t INT_EDGES[] = {0, -1, 1, INT32_MIN, INT32_MAX, 0x1000001, -0x1000003, 0x10000};
static const int16_t SHORT_EDGES[] = {INT16_MIN, INT16_MAX, -INT16_MAX, 0, 1, -1, 0x4000, -0x4000};

/* A round has only edge cases, or only values of like size whose sums round, or any bits, or a mixture. */
typedef enum { EDGES, ORDINARY, ANY, MIXED } InputKind;
static InputKind input_kind;
static uint32_t n_edges;

static InputKind next_kind(void) { return input_kind == MIXED ? (InputKind)(draw() % MIXED) : input_kind; }

static uint32_t some_edge(size_t n) { return draw() % (n_edges < n ? n_edges : n); }

static float some_float(void) {
    InputKind kind = next_kind();
    uint32_t bits = kind == EDGES ? FLOAT_EDGES[some_edge(COUNT(FLOAT_EDGES))] : draw();
    if (kind == ORDINARY) bits = (bits & 0x81FFFFFF) | 0x3E000000;
    float x;
    memcpy(&x, &bits, 4);
    return x;
}

static int32_t some_int(void) {
    InputKind kind = next_kind();
    if (kind == EDGES) return INT_EDGES[some_edge(COUNT(INT_EDGES))];
    return kind == ORDINARY ? (int32_t)(draw() % 9) - 4 : (int32_t)draw();
}

static int16_t some_short(void) {
    InputKind kind = next_kind();
    if (kind == EDGES) return SHORT_EDGES[some_edge(COUNT(SHORT_EDGES))];
    return kind == ORDINARY ? (int16_t)((int)(draw() % 255) - 127) : (int16_t)draw();
}

/* Every round makes the same calls in the same order, so a call's position picks its hash. */
static struct { const char *name; uint64_t hash; } results[128];
static size_t n_results;

static void record(const char *name, const void *words, int n) {
    if (n_results == COUNT(results)) abort();
    uint64_t hash = results[n_results].hash;
    for (int i = 0; i < n; i++) {
        uint32_t word;
        memcpy(&word, (const char *)words + 4 * i, 4);
        hash = (hash + word + 1) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    results[n_results].name = name;
    results[n_results++].hash = hash;
}

static void record_word(const char *name, uint32_t word) { record(name, &word, 1); }

static void record_ints(const char *name, Ints a) {
    int32_t x[16];
    int_store(x, a);
    record(name, x, 16);
}

static void record_floats(const char *name, Floats a) {
    float x[16];
    store(x, a);
    record(name, x, 16);
}

/* The processors differ in the sign and payload of a NaN that arithmetic makes, so only there are all NaNs alike. */
static void record_computed(const char *name, Floats a) {
    float x[16];
    store(x, a);
    for (int i = 0; i < 16; i++) x[i] = isnan(x[i]) ? NAN : x[i];
    record(name, x, 16);
}

static void check_floats(unsigned bits) {
    float buffer[65], *x = buffer + 1; /* This is deliberately unaligned. */
    for (int i = 0; i < 64; i++) x[i] = some_float();
    Floats a = load(x), b = load(x + 16), c = load(x + 32), d = load(x + 48);

    record_floats("load", a);
    record_computed("splat", splat(x[0]));
    record_computed("add", add(a, b));
    record_computed("sub", sub(a, b));
    record_computed("mul", mul(a, b));
    record_computed("unfused", add(mul(c, d), a));
    record_computed("divide", divide(a, b));
    record_computed("square_root", square_root(a));
    record_computed("total", splat(total(a)));
    record_floats("minimum", minimum(a, b));
    record_floats("maximum", maximum(a, b));
    record_floats("where_less", where_less(a, b, c, d));
    record_floats("where_bits", where_bits(bits, a));
    record_floats("load_alternate", load_alternate(x, bits >> 2 & 1));
    record_ints("load_bytes", load_bytes((const uint8_t *)x + bits % 16));
    record_floats("pick", pick(x, as_ints(b)));
    record_ints("as_ints", as_ints(a));
    record_word("less_bits", less_bits(a, b));
    float lowest = least(a);
    record("least_with_nan_or_zeros", &lowest, 1);
    for (int i = 0; i < 16; i++) x[i] = isnan(x[i]) || x[i] == 0 ? 0 : x[i];
    lowest = least(load(x));
    record("least", &lowest, 1);
}

static void check_ints(unsigned bits) {
    int32_t buffer[65], *x = buffer + 1, packed[17];
    uint8_t flags[17];
    for (int i = 0; i < 64; i++) x[i] = some_int();
    for (int i = 0; i < 17; i++) flags[i] = (uint8_t)some_int();
    Ints a = int_load(x), b = int_load(x + 16), c = int_load(x + 32), d = int_load(x + 48);

    record_ints("int_load", a);
    record_ints("int_splat", int_splat(x[0]));
    record_ints("lane_numbers", lane_numbers());
    record_ints("int_add", int_add(a, b));
    record_ints("int_sub", int_sub(a, b));
    record_ints("int_mul", int_mul(a, b));
    record_ints("int_and", int_and(a, b));
    record_ints("shift_left", shift_left(a, bits >> 2 & 31));
    record_ints("shift_right", shift_right(a, bits >> 2 & 31));
    record_ints("int_minimum", int_minimum(a, b));
    record_ints("int_where_less", int_where_less(a, b, c, d));
    record_ints("count_if_less", count_if_less(c, a, b));
    record_floats("as_floats", as_floats(a));
    record_floats("to_floats", to_floats(a));
    record_floats("where_equal", where_equal(a, b, as_floats(c), as_floats(d)));
    record_word("int_least", (uint32_t)int_least(a));
    record_word("int_less_bits", int_less_bits(a, b));
    record_word("int_equal_bits", int_equal_bits(a, b));

    int mask = (uint8_t)some_int(), unwanted = (uint8_t)some_int();
    record_word("flag_bits", flag_bits(flags + 1, mask, bits & 4 ? unwanted & mask : unwanted));

    /* The items after the chosen lanes may hold anything, but no more than sixteen are written. */
    packed[16] = 0x5A5A5A5A;
    pack(packed, a, bits);
    record("pack", packed, count_bits(bits));
    record("pack_overrun", packed + 16, 1);
}

static void check_shorts(void) {
    int16_t buffer[97], *x = buffer + 1;
    int8_t bytes[33];
    int32_t totals[4];
    for (int i = 0; i < 96; i++) x[i] = some_short();
    for (int i = 0; i < 33; i++) bytes[i] = (int8_t)(some_short() >> 8);
    Shorts a = short_load(x), b = short_load(x + 32), c = byte_load(bytes + 1);

    Sums one = add_products(no_sums(), a, b), two = add_products(one, a, a);
    store_totals(totals, one, two, add_products(two, b, b), no_sums());
    record("add_products", totals, 4);
    store_totals(totals, no_sums(), add_products(no_sums(), a, c), one, add_products(two, c, c));
    record("byte_load", totals, 4);

    int16_t fraction = some_short();
    add_fraction(x + 64, a, fraction == INT16_MIN ? -INT16_MAX : fraction); /* As simd_i16.h asks. */
    record("add_fraction", x + 64, 16);
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--supported")) {
        printf("%s %s\n", cpu_has_avx2() ? "avx2" : "", cpu_has_avx512() ? "avx512" : "");
        return 0;
    }
    for (unsigned round = 0; round < ROUNDS; round++) {
        input_kind = (InputKind)(draw() % 4), n_edges = 2 + draw() % 15, n_results = 0;
        check_floats(round);
        check_ints(round);
        check_shorts();
    }
    for (size_t i = 0; i < n_results; i++) printf("%s %016llx\n", results[i].name, (unsigned long long)results[i].hash);
    return 0;
}
