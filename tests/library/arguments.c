/* Every kind of additional argument. */
#include <math.h>

#include "fixtures.h"

enum { LENGTH = 1003, NUMBERS = 10 };

/* Returns its parameter number `which`, so that one kernel shows every conversion. */
static skl_function *picker(void)
{
    return make_function(
        "long pick(uint which, char a, uchar b, short c, ushort d, int e, uint f, long g,\n"
        "          ulong h, float i, double j)\n"
        "{\n"
        "    long all[] = {a, b, c, d, e, f, g, (long)h, (long)(4 * i), (long)(4 * j)};\n"
        "    return all[which];\n"
        "}\n");
}

TEST(numbers_convert_to_the_declared_types)
{
    const int64_t expected[NUMBERS] = {-128,       255,       -32768, 65535, INT32_MIN,
                                       UINT32_MAX, INT64_MIN, -1,     -12,   4000000000001};
    skl_vector *out = make_vector(LONG, NUMBERS, EVEN, NULL);
    EXPECT_OK(skl_map(picker(), make_vector(UINT, NUMBERS, EVEN, counting(NUMBERS)),
                      SKL_ARGS(skl_int(-128), skl_real(255), skl_real(-32768), skl_uint(65535),
                               skl_int(INT32_MIN), skl_int(UINT32_MAX), skl_real(-0x1p63),
                               skl_uint(UINT64_MAX), skl_int(-3), skl_real(1e12 + 0.25)),
                      out));
    EXPECT_CONTENTS(out, expected, LONG);
}

TEST(number_that_does_not_fit_is_refused)
{
    const struct {
        size_t position;
        skl_arg number;
    } cases[] = {
        {0, skl_int(128)},         {0, skl_int(-129)},       {1, skl_int(-1)},
        {1, skl_uint(256)},        {2, skl_real(32768)},     {3, skl_uint(65536)},
        {4, skl_real(2.5)},        {4, skl_real(NAN)},       {4, skl_uint(UINT64_MAX)},
        {5, skl_int(-1)},          {5, skl_real(0x1p32)},    {6, skl_real(0x1p63)},
        {6, skl_uint(1ULL << 63)}, {6, skl_real(-INFINITY)}, {7, skl_int(-1)},
        {7, skl_real(0x1p64)},     {7, skl_real(-1)},
    };
    skl_function *f = picker();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        skl_vector *x = make_vector(UINT, 100, EVEN, NULL);
        skl_vector *out = make_vector(LONG, 100, EVEN, NULL);
        skl_arg args[NUMBERS + 1] = {0};
        for (size_t j = 0; j < NUMBERS; j++)
            args[j] = j == cases[i].position ? cases[i].number : skl_int(0);
        test_note("case %zu", i);
        EXPECT_DEFERRED(SKL_ERR_ARGUMENT, skl_map(f, x, args, out), "pick");
    }
}

TEST(numbers_may_differ_between_ranks)
{
    uint32_t *zeros = test_allocate(LENGTH, sizeof *zeros);
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, zeros);
    skl_part part;
    EXPECT_OK(skl_map(blend_function(), x, SKL_ARGS(skl_int(test_rank() + 1)), x));
    EXPECT_OK(skl_vector_acquire(x, SKL_READ, &part));
    for (uint64_t i = 0; i < part.count; i++)
        EXPECT(((int *)part.data)[i] == test_rank() + 1, "another rank's number was used");
    EXPECT_OK(skl_vector_release(x));
}

TEST(values_are_copied_at_the_call)
{
    particle_type();
    skl_function *f = make_function("uint f(uint x, particle p, int4 v)"
                                    "{ return x + (uint)p.y * p.id + v.w; }");
    particle p = {0, 3, 100};
    int32_t v[4] = {0, 0, 0, 7};
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    const skl_arg *args = SKL_ARGS(skl_value(&p, sizeof p), skl_value(v, sizeof v));
    skl_vector *view = make_map_view(f, x, args);
    EXPECT_OK(skl_map(f, x, args, x));
    p.id = 0;
    EXPECT_CONTENTS(x, counting(LENGTH + 307) + 307, UINT);
    EXPECT_OK(skl_map(scramble_function(), view, NULL, x));
    EXPECT_CONTENTS(x, scrambled(counting(LENGTH + 614) + 614, LENGTH), UINT);

    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(f, x, SKL_ARGS(skl_value(&p, 8), args[1]), x), "12");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(f, x, SKL_ARGS(skl_int(1), args[1]), x), "particle");
    EXPECT_DEFERRED(SKL_ERR_ARGUMENT, skl_map(f, x, SKL_ARGS(skl_value(NULL, 12), args[1]), x), "");
}

static skl_function *look_up_function(void)
{
    return make_function("uint look_up(uint x, __global const uint *table, uint count)"
                         "{ return table[x % count]; }");
}

TEST(whole_gives_every_device_the_current_table)
{
    enum { ENTRIES = 97 };
    uint32_t *entries = NULL;
    uint32_t *expected = counting(LENGTH);
    skl_vector *table = computed_vector(ENTRIES, COPIED, &entries);
    skl_vector *x = make_vector(UINT, LENGTH, RAGGED, expected);
    for (int round = 0; round < 2; round++) {
        EXPECT_OK(skl_map(look_up_function(), x, SKL_ARGS(skl_whole(table), skl_int(ENTRIES)), x));
        for (size_t i = 0; i < LENGTH; i++)
            expected[i] = entries[expected[i] % ENTRIES];
        EXPECT_OK(skl_vector_write(table, 10, 50, counting(50)));
        for (uint32_t i = 0; i < 50; i++)
            entries[10 + i] = i;
    }
    EXPECT_CONTENTS(x, expected, UINT);
}

TEST(whole_may_be_constant_memory_or_empty)
{
    skl_function *f = make_function("uint f(uint x, __constant uint *table, int count)"
                                    "{ return count ? x + table[count - 1] : x; }");
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    for (uint64_t count = 0; count <= 6; count += 6) {
        skl_vector *table = make_vector(UINT, count, COPIED, counting(count));
        EXPECT_OK(skl_map(f, x, SKL_ARGS(skl_whole(table), skl_uint(count)), x));
    }
    EXPECT_CONTENTS(x, counting(LENGTH + 5) + 5, UINT);
}

TEST_EACH(whole_needs_its_distribution_on_one_device_too, LAYOUTS)
{
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, NULL);
    skl_vector *table = make_vector(UINT, 5, row, NULL);
    const skl_arg *args = SKL_ARGS(skl_whole(table), skl_int(5));
    if (row != COPIED)
        EXPECT_ERROR(SKL_ERR_STATE, skl_map(look_up_function(), x, args, x), "SKL_COPY");
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(tally_function(), x, args, NULL), "accumulate");
    EXPECT_OK(skl_vector_accumulate(table, add_operator()));
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(look_up_function(), x, args, x), "look_up");
}

TEST_EACH(each_adds_inputs_and_outputs_in_any_layout, LAYOUT_PAIRS)
{
    skl_function *f = make_function(
        "void f(uint x, uint y, __global const uint *z, __global uint *total, __global uchar *low)"
        "{ *total += 31 * x + y - *z; *low = (uchar)y; }");
    uint32_t *xs = NULL;
    uint32_t *ys = NULL;
    uint32_t *totals = NULL;
    skl_vector *x = computed_vector(LENGTH, row / LAYOUTS, &xs);
    skl_vector *y = computed_vector(LENGTH, (row + 1) % LAYOUTS, &ys);
    skl_vector *total = computed_vector(LENGTH, row % LAYOUTS, &totals);
    skl_vector *low = make_vector(UCHAR, LENGTH, (row + 2) % LAYOUTS, NULL);
    skl_vector *z = make_vector(UINT, LENGTH, COPIED, counting(LENGTH));
    skl_distribution before = skl_vector_distribution(total);
    EXPECT_OK(
        skl_map(f, x, SKL_ARGS(skl_each(y), skl_each(z), skl_each(total), skl_each(low)), NULL));

    uint8_t *lows = test_allocate(LENGTH, 1);
    for (uint32_t i = 0; i < LENGTH; i++) {
        totals[i] += blend(xs[i], ys[i]) - i;
        lows[i] = (uint8_t)ys[i];
    }
    EXPECT_CONTENTS(total, totals, UINT);
    EXPECT_CONTENTS(low, lows, UCHAR);
    ck_assert_int_eq(skl_vector_distribution(total), before);
}

TEST_EACH(own_gives_each_device_its_part, BLOCK_LAYOUTS)
{
    skl_function *f =
        make_function("ulong f(uint unused, __global uint *part, ulong first, uint count)\n"
                      "{\n"
                      "    for (uint i = 0; i < count; i++)\n"
                      "        part[i] += (uint)first + i;\n"
                      "    return first + count;\n"
                      "}\n");
    uint64_t devices = (uint64_t)skl_device_count(test_context());
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, row, &values);
    skl_vector *ends = make_vector(ULONG, devices, EVEN, NULL);
    uint64_t *cuts = cuts_of(x);
    EXPECT_CONTENTS(x, values, UINT);
    EXPECT_OK(skl_map(f, make_vector(UINT, devices, EVEN, NULL),
                      SKL_ARGS(skl_own(x), skl_own_first(x), skl_own_count(x)), ends));
    for (uint32_t i = 0; i < LENGTH; i++)
        values[i] += i;
    EXPECT_CONTENTS(x, values, UINT);
    EXPECT_CONTENTS(ends, cuts + 1, ULONG);
}

TEST(local_memory_serves_a_map)
{
    skl_function *f = make_function("uint f(uint x, __local uint *scratch)\n"
                                    "{\n"
                                    "    scratch[get_local_id(0)] = x + 1;\n"
                                    "    return scratch[get_local_id(0)];\n"
                                    "}\n");
    skl_vector *x = make_vector(UINT, LENGTH, RAGGED, counting(LENGTH));
    size_t group = device_limit("work_group") < 32 ? 1 : 32;
    EXPECT_OK(skl_function_set_work_group(f, group));
    EXPECT_OK(skl_map(f, x, SKL_ARGS(skl_local(4 * group)), x));
    EXPECT_CONTENTS(x, counting(LENGTH + 1) + 1, UINT);
}

TEST(argument_of_the_wrong_kind_is_refused)
{
    skl_function *look_up = look_up_function();
    skl_function *add_to = blend_function();
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    skl_vector *table = make_vector(UINT, LENGTH, COPIED, NULL);
    skl_vector *floats = make_vector(FLOAT, LENGTH, COPIED, NULL);
    skl_vector *view = make_map_view(scramble_function(), x, NULL);
    skl_arg one = skl_int(1);
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(look_up, x, SKL_ARGS(one, one), x), "table");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(look_up, x, SKL_ARGS(skl_local(8), one), x), "table");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(look_up, x, SKL_ARGS(skl_whole(floats), one), x), "float");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(add_to, x, SKL_ARGS(skl_whole(table)), x), "blend");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(add_to, x, SKL_ARGS(skl_each(floats)), x), "float");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(look_up, x, SKL_ARGS(skl_whole(NULL), one), x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(add_to, x, SKL_ARGS(skl_own_first(NULL)), x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(add_to, x, SKL_ARGS({.kind = 99}), x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_map(add_to, x, SKL_ARGS(skl_each(make_vector(UINT, 4, EVEN, NULL))), x), "");
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(look_up, x, SKL_ARGS(skl_own(table), one), x), "SKL_BLOCK");
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(look_up, x, SKL_ARGS(skl_whole(view), one), x), "view");
    EXPECT_REFUSED(skl_map(look_up, x, SKL_ARGS(skl_whole(table), one), table), "");
    EXPECT_REFUSED(skl_map(look_up, x, SKL_ARGS(skl_own(x), one), x), "");
    EXPECT_REFUSED(skl_map(tally_function(), x, SKL_ARGS(skl_own(x), one), table), "");
    EXPECT_CONTENTS(x, counting(LENGTH), UINT);
}

TEST(operators_take_numbers_and_tables_only)
{
    skl_function *op =
        make_operator("uint add_modulo(uint x, uint y, __global const uint *factor, uint base)"
                      "{ return (x + y) % (factor[0] * base); }",
                      "0");
    uint32_t seven = 7;
    uint32_t total = 0;
    skl_vector *x = make_vector(UINT, LENGTH, RAGGED, counting(LENGTH));
    skl_vector *factor = make_vector(UINT, 1, COPIED, &seven);
    const skl_arg *args = SKL_ARGS(skl_whole(factor), skl_int(1000));
    EXPECT_OK(skl_reduce(op, x, args, sizeof total, &total));
    ck_assert_uint_eq(total, LENGTH * (LENGTH - 1) / 2 % 7000);
    EXPECT_REFUSED(skl_reduce(op, x, SKL_ARGS(skl_own(x), args[1]), sizeof total, &total), "");
    EXPECT_REFUSED(skl_reduce(op, x, SKL_ARGS(args[0], skl_each(x)), sizeof total, &total), "");
    EXPECT_REFUSED(skl_scan(op, x, SKL_ARGS(args[0], skl_own_count(x)), x), "");
    EXPECT_REFUSED(skl_vector_accumulate(x, op), "add_modulo");

    uint32_t *expected = counting(LENGTH);
    for (uint32_t i = 0; i < LENGTH; i++)
        expected[i] = i * (i + 1) / 2 % 7000;
    EXPECT_OK(skl_scan_inclusive(op, x, args, x));
    EXPECT_CONTENTS(x, expected, UINT);
}
