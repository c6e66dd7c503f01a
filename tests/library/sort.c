/* Sorting across ranks and within devices. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fixtures.h"

TEST_EACH(sort_is_stable_at_every_length, LAYOUTS)
{
    skl_function *key = low_byte_function();
    for (size_t i = 0; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        uint32_t *data = random_elements(UINT, length);
        skl_vector *x = make_vector(UINT, length, row, data);
        skl_vector *out = i % 2 ? x : make_vector(UINT, length, (layout)(i / 2 % LAYOUTS), NULL);
        EXPECT_OK(skl_sort(key, x, NULL, out));
        if (out != x)
            EXPECT_CONTENTS(x, data, UINT);
        sort_by_low_byte(data, length);
        EXPECT_CONTENTS(out, data, UINT);
        test_unwind(mark);
    }
}

TEST_EACH(sort_own_sorts_each_part_by_itself, BLOCK_LAYOUTS)
{
    const uint64_t lengths[] = {0, 1, 1000, SEVERAL_TILES};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint32_t *data = random_elements(UINT, lengths[i]);
        skl_vector *x = make_vector(UINT, lengths[i], row, data);
        uint64_t *cuts = cuts_of(x);
        EXPECT_OK(skl_sort_own(low_byte_function(), x, NULL, x));
        for (int d = 0; d < skl_device_count(test_context()); d++)
            sort_by_low_byte(data + cuts[d], cuts[d + 1] - cuts[d]);
        EXPECT_CONTENTS(x, data, UINT);
    }
}

TEST_EACH(equal_or_lopsided_keys_overload_no_device, 3)
{
    uint32_t *data = counting(SEVERAL_TILES);
    for (uint32_t i = 0; i < SEVERAL_TILES; i++) {
        const uint32_t keys[] = {7, i % 100 ? 255 : 0, 255 - i / 400};
        data[i] = i << 8 | keys[row];
    }
    skl_vector *x = make_vector(UINT, SEVERAL_TILES, EVEN, data);
    EXPECT_OK(skl_sort(low_byte_function(), x, NULL, x));
    sort_by_low_byte(data, SEVERAL_TILES);
    EXPECT_CONTENTS(x, data, UINT);

    int devices = skl_device_count(test_context());
    uint64_t *cuts = cuts_of(x);
    for (int d = 0; d < devices; d++)
        ck_assert_uint_le(cuts[d + 1] - cuts[d], 2 * SEVERAL_TILES / (unsigned)devices);
}

typedef struct {
    uint64_t bits, position;
} record;

typedef struct {
    const char *name, *from_bits;
    int width;
    enum { UNSIGNED, SIGNED, FLOATING } kind;
} key_type;

static const key_type key_types[] = {
    {"char", "(char)r.x", 8, SIGNED},
    {"ushort", "(ushort)r.x", 16, UNSIGNED},
    {"int", "(int)r.x", 32, SIGNED},
    {"ulong", "r.x", 64, UNSIGNED},
    {"float", "as_float((uint)r.x)", 32, FLOATING},
    {"double", "as_double(r.x)", 64, FLOATING},
};

static double real_value(uint64_t bits, int width)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } value = {bits};
    return width == 32 ? value.single : value.twice;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(uint64_t a, uint64_t b, const key_type *type)
{
    int unused = 64 - type->width;
    if (type->kind == UNSIGNED)
        return ORDER(a << unused, b << unused);
    if (type->kind == SIGNED)
        return ORDER((int64_t)(a << unused), (int64_t)(b << unused));
    double x = real_value(a, type->width);
    double y = real_value(b, type->width);
    return isnan(x) || isnan(y) ? ORDER(!!isnan(x), !!isnan(y)) : ORDER(x, y);
}

static int compare_records(const void *left, const void *right, void *type)
{
    const record *a = left;
    const record *b = right;
    int order = compare_keys(a->bits, b->bits, type);
    return order ? order : ORDER(a->position, b->position);
}

/* A third are extremes: as floating-point numbers, both zeros, infinities and NaNs of both signs.
 */
static uint64_t random_key(int width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    uint64_t infinity = width == 64 ? UINT64_C(0x7ff) << 52 : 0x7f800000;
    const uint64_t extremes[] = {0, 1, sign - 1, infinity, infinity + 1, infinity - 1};
    if (random_below(3))
        return random_bits();
    return extremes[random_below(COUNT_OF(extremes))] | (random_below(2) ? sign : 0);
}

TEST_EACH(sort_orders_keys_of_each_kind_and_width_with_nans_last, COUNT_OF(key_types))
{
    enum { LENGTH = 20011 };
    key_type type = key_types[row];
    element ulong2 = {"ulong2", sizeof(record)};
    record *records = test_allocate(LENGTH, sizeof *records);
    for (uint64_t i = 0; i < LENGTH; i++)
        records[i] = (record){random_key(type.width), i};
    skl_vector *x = make_vector(ulong2, LENGTH, RAGGED, records);
    const char *source = test_format("%s key(ulong2 r) { return %s; }", type.name, type.from_bits);
    test_note("%s keys", type.name);
    EXPECT_OK(skl_sort(make_function(source), x, NULL, x));
    qsort_r(records, LENGTH, sizeof *records, compare_records, &type);
    EXPECT_CONTENTS(x, records, ulong2);
}

/* A CPU skips the constant bytes of any sort. The masks leave 0 to 3 passes, and then 8. */
TEST_EACH(sort_takes_any_number_of_passes_in_place_or_not, 5)
{
    const uint64_t masks[] = {0, 0xff00, 0xff000000000001, 0x10100000100, UINT64_MAX};
    const uint64_t lengths[] = {77, 2303, 2304, 2305, 20011};
    key_type type = key_types[3];
    element ulong2 = {"ulong2", sizeof(record)};
    skl_function *key = make_function("ulong key(ulong2 r) { return r.x; }");
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
        uint64_t length = lengths[i / 2], constant = random_bits() & ~masks[row];
        record *records = test_allocate(length, sizeof *records);
        for (uint64_t r = 0; r < length; r++)
            records[r] = (record){constant | (random_bits() & masks[row]), r};
        skl_vector *x = make_vector(ulong2, length, LAST_RANK, records);
        skl_vector *out = i % 2 ? x : make_vector(ulong2, length, LAST_RANK, NULL);
        EXPECT_OK(skl_sort(key, x, NULL, out));
        qsort_r(records, length, sizeof *records, compare_records, &type);
        EXPECT_CONTENTS(out, records, ulong2);
    }
}

/* The expected order comes from one sweep over the elements for each value of the key. */
static void expect_sorted_by_first_byte(element type, const char *first_byte)
{
    const uint64_t lengths[] = {5, 2049, 4608, 9215, 9216, 9217, 30011};
    skl_function *key =
        make_function(test_format("uchar key(%s x) { return %s; }", type.name, first_byte));
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint8_t *data = random_elements(type, lengths[i]);
        uint8_t *expected = test_allocate(lengths[i], type.size), *next = expected;
        for (int byte = 0; byte < 256; byte++)
            for (uint64_t at = 0; at < lengths[i] * type.size; at += type.size)
                if (data[at] == byte)
                    next = mempcpy(next, data + at, type.size);
        skl_vector *x = make_vector(type, lengths[i], EVEN, data);
        EXPECT_OK(skl_sort(key, x, NULL, x));
        EXPECT_CONTENTS(x, expected, type);
    }
}

TEST(sort_moves_elements_of_several_words)
{
    expect_sorted_by_first_byte(particle_type(), "as_uint(x.x)");
}

TEST(sort_moves_elements_of_1_2_3_and_8_bytes)
{
    if (!getenv("SKELTER_TEST_THOROUGH"))
        SKIP("it builds many kernels");
    expect_sorted_by_first_byte(UCHAR, "x");
    expect_sorted_by_first_byte((element){"uchar2", 2}, "x.x");
    expect_sorted_by_first_byte(colour_type(), "x.red");
    expect_sorted_by_first_byte(interval_type(), "x.first");
}

TEST(sort_takes_a_view_and_a_key_with_arguments)
{
    enum { LENGTH = 20011 };
    uint32_t *expected = scrambled(counting(LENGTH), LENGTH);
    uint8_t *ranks = test_allocate(256, 1);
    for (size_t i = 0; i < 256; i++)
        ranks[i] = (uint8_t)(255 - i);
    skl_vector *view = make_map_view(scramble_function(),
                                     make_vector(UINT, LENGTH, RAGGED, counting(LENGTH)), NULL);
    skl_vector *out = make_vector(UINT, LENGTH, EVEN, NULL);
    skl_function *key = make_function("uchar key(uint x, __global const uchar *ranks, int shift)"
                                      "{ return 255 - ranks[x >> shift & 255]; }");
    EXPECT_OK(skl_sort(
        key, view, SKL_ARGS(skl_whole(make_vector(UCHAR, 256, COPIED, ranks)), skl_int(0)), out));
    sort_by_low_byte(expected, LENGTH);
    EXPECT_CONTENTS(out, expected, UINT);
}

TEST(sort_takes_256_byte_elements)
{
    enum { LENGTH = 1009 };
    wide *data = random_wides(LENGTH);
    wide *expected = test_allocate(LENGTH, sizeof *expected);
    for (uint32_t i = 0; i < LENGTH; i++) {
        data[i].lanes[63] = i * 77 % LENGTH;
        expected[data[i].lanes[63]] = data[i];
    }
    skl_vector *x = make_vector(wide_type(), LENGTH, RAGGED, data);
    EXPECT_OK(skl_sort(make_function("ushort key(wide x) { return x.lanes[63]; }"), x, NULL, x));
    EXPECT_CONTENTS(x, expected, wide_type());
}

TEST(bad_sorts_are_refused)
{
    skl_function *key = low_byte_function();
    skl_vector *x = make_vector(UINT, 10, EVEN, counting(10));
    skl_vector *intervals = make_vector(interval_type(), 10, EVEN, NULL);
    interval value = {0, 0};
    EXPECT_REFUSED(skl_sort(key, x, NULL, NULL), "");
    EXPECT_REFUSED(skl_sort(key, x, NULL, make_vector(UINT, 9, EVEN, NULL)), "9");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_sort_own(key, x, NULL, make_vector(UCHAR, 10, EVEN, NULL)), "");
    EXPECT_ERROR(SKL_ERR_TYPE,
                 skl_sort(join_operator(), intervals, SKL_ARGS(skl_value(&value, 8)), intervals),
                 "interval");
    EXPECT_CONTENTS(x, counting(10), UINT);
}
