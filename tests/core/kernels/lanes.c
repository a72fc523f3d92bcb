/* Prints a hash of each vector primitive's answers to seeded inputs, for .ci/lanes to compare. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels/lanes.h"
#include "kernels/shorts.h"

#define ROUNDS 65536 /* One for each choice of lanes. */
#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint64_t random_state = 1;

static uint32_t draw(void) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 32);
}

/* Zeros come first, so that the rounds with few edges are full of ties between them. */
static const uint32_t FLOAT_EDGES[] = {
    0x00000000, 0x80000000, 0x3F800000, 0x7FC00000, 0xBF800000, 0x7F800000, 0xFF800000, 0xFFC00001,
    0x7F800001, 0x00000001, 0x80000001, 0x007FFFFF, 0x00800000, 0x7F7FFFFF, 0xFF7FFFFF, 0x3F800001,
};
static const int32_t INT_EDGES[] = {0, -1, 1, INT32_MIN, INT32_MAX, 0x1000001, -0x1000003, 0x10000};
static const int16_t SHORT_EDGES[] = {INT16_MIN, INT16_MAX, -INT16_MAX, 0, 1, -1, 0x4000, -0x4000};

/* A round has only edges, or only values of like size whose sums round, or any bits, or a mixture. */
typedef enum { EDGES, ORDINARY, ANY, MIXED } Mood;
static Mood mood;
static uint32_t n_edges;

static Mood next_mood(void) { return mood == MIXED ? (Mood)(draw() % MIXED) : mood; }

static uint32_t some_edge(size_t n) { return draw() % (n_edges < n ? n_edges : n); }

static float some_float(void) {
    Mood own = next_mood();
    uint32_t bits = own == EDGES ? FLOAT_EDGES[some_edge(COUNT(FLOAT_EDGES))] : draw();
    if (own == ORDINARY) bits = (bits & 0x81FFFFFF) | 0x3E000000;
    float x;
    memcpy(&x, &bits, 4);
    return x;
}

static int32_t some_int(void) {
    Mood own = next_mood();
    if (own == EDGES) return INT_EDGES[some_edge(COUNT(INT_EDGES))];
    return own == ORDINARY ? (int32_t)(draw() % 9) - 4 : (int32_t)draw();
}

static int16_t some_short(void) {
    Mood own = next_mood();
    if (own == EDGES) return SHORT_EDGES[some_edge(COUNT(SHORT_EDGES))];
    return own == ORDINARY ? (int16_t)((int)(draw() % 255) - 127) : (int16_t)draw();
}

/* Every round makes the same calls in the same order, so a call's place picks its hash. */
static struct { const char *name; uint64_t hash; } results[128];
static size_t n_results;

static void note(const char *name, const void *words, int n) {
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

static void note_word(const char *name, uint32_t word) { note(name, &word, 1); }

static void note_ints(const char *name, Ints a) {
    int32_t x[16];
    int_store(x, a);
    note(name, x, 16);
}

static void note_floats(const char *name, Floats a) {
    float x[16];
    store(x, a);
    note(name, x, 16);
}

/* The processors differ in the sign and payload of a NaN that arithmetic makes, so only there are all NaNs alike. */
static void note_computed(const char *name, Floats a) {
    float x[16];
    store(x, a);
    for (int i = 0; i < 16; i++) x[i] = isnan(x[i]) ? NAN : x[i];
    note(name, x, 16);
}

static void try_floats(unsigned bits) {
    float room[65], *x = room + 1; /* Off the vectors' alignment. */
    for (int i = 0; i < 64; i++) x[i] = some_float();
    Floats a = load(x), b = load(x + 16), c = load(x + 32), d = load(x + 48);

    note_floats("load", a);
    note_computed("splat", splat(x[0]));
    note_computed("add", add(a, b));
    note_computed("sub", sub(a, b));
    note_computed("mul", mul(a, b));
    note_computed("unfused", add(mul(c, d), a));
    note_computed("divide", divide(a, b));
    note_computed("square_root", square_root(a));
    note_computed("total", splat(total(a)));
    note_floats("minimum", minimum(a, b));
    note_floats("maximum", maximum(a, b));
    note_floats("where_less", where_less(a, b, c, d));
    note_floats("where_bits", where_bits(bits, a));
    note_floats("load_alternate", load_alternate(x, bits >> 2 & 1));
    note_ints("load_bytes", load_bytes((const uint8_t *)x + bits % 16));
    note_floats("pick", pick(x, as_ints(b)));
    note_ints("as_ints", as_ints(a));
    note_word("less_bits", less_bits(a, b));
    float lowest = least(a);
    note("least_with_nan_or_zeros", &lowest, 1);
    for (int i = 0; i < 16; i++) x[i] = isnan(x[i]) || x[i] == 0 ? 0 : x[i];
    lowest = least(load(x));
    note("least", &lowest, 1);
}

static void try_ints(unsigned bits) {
    int32_t room[65], *x = room + 1, packed[17];
    uint8_t flags[17];
    for (int i = 0; i < 64; i++) x[i] = some_int();
    for (int i = 0; i < 17; i++) flags[i] = (uint8_t)some_int();
    Ints a = int_load(x), b = int_load(x + 16), c = int_load(x + 32), d = int_load(x + 48);

    note_ints("int_load", a);
    note_ints("int_splat", int_splat(x[0]));
    note_ints("lane_numbers", lane_numbers());
    note_ints("int_add", int_add(a, b));
    note_ints("int_sub", int_sub(a, b));
    note_ints("int_mul", int_mul(a, b));
    note_ints("int_and", int_and(a, b));
    note_ints("shift_left", shift_left(a, bits >> 2 & 31));
    note_ints("shift_right", shift_right(a, bits >> 2 & 31));
    note_ints("int_minimum", int_minimum(a, b));
    note_ints("int_where_less", int_where_less(a, b, c, d));
    note_ints("count_if_less", count_if_less(c, a, b));
    note_floats("as_floats", as_floats(a));
    note_floats("to_floats", to_floats(a));
    note_floats("where_equal", where_equal(a, b, as_floats(c), as_floats(d)));
    note_word("int_least", (uint32_t)int_least(a));
    note_word("int_less_bits", int_less_bits(a, b));
    note_word("int_equal_bits", int_equal_bits(a, b));

    int mask = (uint8_t)some_int(), unwanted = (uint8_t)some_int();
    note_word("flag_bits", flag_bits(flags + 1, mask, bits & 4 ? unwanted & mask : unwanted));

    /* The places after the chosen lanes may hold anything, but there are only sixteen. */
    packed[16] = 0x5A5A5A5A;
    pack(packed, a, bits);
    note("pack", packed, count_bits(bits));
    note("pack_overrun", packed + 16, 1);
}

static void try_shorts(void) {
    int16_t room[97], *x = room + 1;
    int8_t bytes[33];
    int32_t totals[4];
    for (int i = 0; i < 96; i++) x[i] = some_short();
    for (int i = 0; i < 33; i++) bytes[i] = (int8_t)(some_short() >> 8);
    Shorts a = short_load(x), b = short_load(x + 32), c = byte_load(bytes + 1);

    Sums one = add_products(no_sums(), a, b), two = add_products(one, a, a);
    store_totals(totals, one, two, add_products(two, b, b), no_sums());
    note("add_products", totals, 4);
    store_totals(totals, no_sums(), add_products(no_sums(), a, c), one, add_products(two, c, c));
    note("byte_load", totals, 4);

    int16_t fraction = some_short();
    add_fraction(x + 64, a, fraction == INT16_MIN ? -INT16_MAX : fraction); /* As shorts.h asks. */
    note("add_fraction", x + 64, 16);
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--supported")) {
        printf("%s %s\n", cpu_has_avx2() ? "avx2" : "", cpu_has_avx512() ? "avx512" : "");
        return 0;
    }
    for (unsigned round = 0; round < ROUNDS; round++) {
        mood = (Mood)(draw() % 4), n_edges = 2 + draw() % 15, n_results = 0;
        try_floats(round);
        try_ints(round);
        try_shorts();
    }
    for (size_t i = 0; i < n_results; i++) printf("%s %016llx\n", results[i].name, (unsigned long long)results[i].hash);
    return 0;
}
