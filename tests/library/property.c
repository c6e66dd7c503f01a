/* Random programs against a sequential model. SKELTER_TEST_SEED picks other programs. */
#include <stdlib.h>
#include <string.h>

#include "pattern_fixtures.h"

enum { PROGRAMS = 12, STEPS = 100, VECTORS = 3 };

typedef struct {
    skl_vector *vector;
    uint32_t *model;
    bool wrapped;
} tracked;

/* x, y and out may be the same vector. */
typedef struct {
    tracked *x, *y, *out;
    uint64_t length;
} operands;

static void write_range(operands on)
{
    uint64_t first = random_below(on.length + 1);
    uint64_t count = random_below(on.length - first + 1) >> random_below(6);
    uint32_t *data = random_maps(count);
    EXPECT_OK(skl_vector_write(on.out->vector, first, count, data));
    memcpy(on.out->model + first, data, count * sizeof *data);
}

static void read_range(operands on)
{
    uint64_t first = random_below(on.length + 1);
    uint64_t count = random_below(on.length - first + 1);
    uint32_t *data = test_allocate(count, sizeof *data);
    EXPECT_OK(skl_vector_read(on.x->vector, first, count, data));
    EXPECT_SAME(data, on.x->model + first, count, UINT);
}

static void fill(operands on)
{
    const uint32_t values[] = {0, COMPOSE_IDENTITY, 0x30007};
    uint32_t value = values[random_below(COUNT_OF(values))];
    EXPECT_OK(skl_vector_fill(on.out->vector, &value, sizeof value));
    for (uint64_t i = 0; i < on.length; i++)
        on.out->model[i] = value;
}

static void copy(operands on)
{
    EXPECT_OK(skl_vector_copy(on.x->vector, on.out->vector));
    memmove(on.out->model, on.x->model, on.length * sizeof(uint32_t));
}

/* Every rank takes what it holds of one global range. */
static void acquire(operands on)
{
    skl_vector *vector = on.out->vector;
    skl_access access = (skl_access)(1 + random_below(3));
    uint64_t from = random_below(on.length + 1);
    uint64_t to = from + random_below(on.length - from + 1);
    if (skl_vector_distribution(vector) == SKL_REDUCE)
        return;
    if (skl_vector_distribution(vector) == SKL_COPY)
        access = SKL_READ;

    skl_part own;
    EXPECT_OK(skl_vector_acquire(vector, SKL_READ, &own));
    EXPECT_OK(skl_vector_release(vector));
    if (skl_vector_distribution(vector) == SKL_BLOCK && random_below(2)) {
        EXPECT_OK(skl_map(scramble_function(), vector, NULL, vector));
        on.out->model = scrambled(on.out->model, on.length);
    }
    uint64_t end = own.first + own.count;
    uint64_t first = from < own.first ? own.first : (from < end ? from : end);
    uint64_t last = to < first ? first : (to < end ? to : end);

    skl_part part;
    uint32_t *model = on.out->model;
    EXPECT_OK(skl_vector_acquire_range(vector, access, first, last - first, &part));
    if (part.count && (access & SKL_READ))
        EXPECT_SAME(part.data, model + first, part.count, UINT);
    for (uint64_t i = from; i < to && (access & SKL_WRITE); i++)
        model[i] = (uint32_t)random_bits();
    if (part.count && (access & SKL_WRITE))
        memcpy(part.data, model + first, part.count * sizeof *model);
    EXPECT_OK(skl_vector_release(vector));
}

static void distribute(operands on)
{
    if (!on.out->wrapped)
        EXPECT_OK(skl_vector_distribute(on.out->vector, (skl_distribution)random_below(3)));
}

static void balance(operands on)
{
    if (!on.out->wrapped && skl_vector_distribution(on.out->vector) == SKL_BLOCK)
        EXPECT_OK(skl_vector_balance(on.out->vector));
}

/* Leaves the merge to whichever step next uses the vector. */
static void accumulate(operands on)
{
    if (on.out->wrapped || on.x == on.out || on.length == 0)
        return;
    EXPECT_OK(skl_vector_accumulate(on.out->vector, add_operator()));
    EXPECT_OK(skl_map(tally_function(), on.x->vector,
                      SKL_ARGS(skl_whole(on.out->vector), skl_uint(on.length)), NULL));
    for (uint64_t i = 0; i < on.length; i++)
        on.out->model[on.x->model[i] % on.length]++;
}

static void map(operands on)
{
    EXPECT_OK(skl_map(scramble_function(), on.x->vector, NULL, on.out->vector));
    on.out->model = scrambled(on.x->model, on.length);
}

static void map_a_view(operands on)
{
    skl_function *f = scramble_function();
    EXPECT_OK(skl_map(f, make_map_view(f, on.x->vector, NULL), NULL, on.out->vector));
    on.out->model = scrambled(scrambled(on.x->model, on.length), on.length);
}

static void zip(operands on)
{
    EXPECT_OK(skl_zip(blend_function(), on.x->vector, on.y->vector, NULL, on.out->vector));
    on.out->model = blended(on.x->model, on.y->model, on.length);
}

static void reduce(operands on)
{
    uint32_t total = 0;
    EXPECT_OK(skl_reduce(compose_operator(), on.x->vector, NULL, sizeof total, &total));
    EXPECT_SAME(&total, &(uint32_t){composed(on.x->model, on.length)}, 1, UINT);
}

static void scan(operands on)
{
    bool inclusive = random_below(2);
    EXPECT_OK((inclusive ? skl_scan_inclusive : skl_scan)(compose_operator(), on.x->vector, NULL,
                                                          on.out->vector));
    on.out->model = scanned(on.x->model, on.length, inclusive);
}

static void sort(operands on)
{
    EXPECT_OK(skl_sort(low_byte_function(), on.x->vector, NULL, on.out->vector));
    memmove(on.out->model, on.x->model, on.length * sizeof(uint32_t));
    sort_by_low_byte(on.out->model, on.length);
}

static void filter(operands on)
{
    uint64_t limit = random_below(UINT32_MAX);
    uint64_t count = 0;
    uint32_t *expected = kept_below(on.x->model, on.length, limit, &count);
    skl_vector *kept = make_filtered(below_function(), on.x->vector, SKL_ARGS(skl_uint(limit)));
    ck_assert_uint_eq(skl_vector_length(kept), count);
    EXPECT_CONTENTS(kept, expected, UINT);
}

static void stencil(operands on)
{
    skl_axis axis = {on.length, 2, SKL_PERIODIC};
    if (on.x == on.out)
        return;
    EXPECT_OK(skl_stencil(window_hash_function(), on.x->vector, 1, &axis, NULL,
                          SKL_ARGS(skl_int(2), skl_int(0), skl_int(0)), on.out->vector));
    on.out->model = window_hashes(on.x->model, 1, &axis, 0);
}

/* The stencil is a resampling that changes nothing. x and y may have any layouts, or be one. */
static void two_windows(operands on)
{
    if (on.x == on.out || on.y == on.out)
        return;
    bool resamples = random_below(2);
    skl_function *f = make_function("uint f(skl_window x, skl_window(uint) y)"
                                    "{ return 31 * skl_at(x, -1) + skl_at(y, 1); }");
    skl_axis axis = {on.length, 1, SKL_PERIODIC};
    skl_scale scale = {on.length, resamples ? 3 : 1, 0, resamples ? 2 : 1};
    const skl_arg *y = SKL_ARGS(skl_around(on.y->vector));
    EXPECT_OK(resamples ? skl_resample(f, on.x->vector, 1, &axis, &scale, NULL, y, on.out->vector)
                        : skl_stencil(f, on.x->vector, 1, &axis, NULL, y, on.out->vector));
    for (uint64_t i = 0; i < on.length; i++) {
        uint64_t centre = on.length + (resamples ? 3 * i / 2 : i);
        on.out->model[i] =
            31 * on.x->model[(centre - 1) % on.length] + on.y->model[(centre + 1) % on.length];
    }
}

static void launch(operands on)
{
    skl_vector *vector = on.out->vector;
    skl_distribution now = skl_vector_distribution(vector);
    if (now == SKL_COPY || now == SKL_SINGLE)
        EXPECT_OK(skl_vector_distribute(vector, SKL_BLOCK));
    EXPECT_OK(
        skl_launch(increment_kernel(), vector, SKL_ARGS(skl_own(vector), skl_own_count(vector))));
    for (uint64_t i = 0; i < on.length; i++)
        on.out->model[i]++;
}

static void map_with_each(operands on)
{
    skl_function *f = make_function("void f(uint x, __global uint *y) { *y = 31 * x + *y; }");
    EXPECT_OK(skl_map(f, on.x->vector, SKL_ARGS(skl_each(on.out->vector)), NULL));
    on.out->model = blended(on.x->model, on.out->model, on.length);
}

/* The pattern's cuts have nothing to do with those of the vectors. */
static known_pattern any_pattern(operands on)
{
    pattern_kind kind = (pattern_kind)random_below(PATTERN_KINDS);
    layout source = (layout)random_below(LAYOUTS);
    return random_pattern(kind, on.length, source, on.length, (layout)random_below(LAYOUTS));
}

static void gather(operands on)
{
    known_pattern pattern = any_pattern(on);
    if (on.x == on.out)
        return;
    EXPECT_OK(skl_gather(pattern.handle, on.x->vector, on.out->vector));
    on.out->model = gathered(pattern, on.x->model, sizeof(uint32_t));
}

static void zip_with_gathered(operands on)
{
    known_pattern pattern = any_pattern(on);
    EXPECT_OK(skl_zip(blend_function(), on.x->vector,
                      make_gather_view(pattern.handle, on.y->vector), NULL, on.out->vector));
    on.out->model =
        blended(on.x->model, gathered(pattern, on.y->model, sizeof(uint32_t)), on.length);
}

static void scatter(operands on)
{
    known_pattern pattern = any_pattern(on);
    EXPECT_OK(skl_scatter(pattern.handle, on.x->vector, on.out->vector));
    on.out->model = scattered(pattern, on.x->model, on.out->model, sizeof(uint32_t));
}

static void reduce_by_index(operands on)
{
    known_pattern pattern = any_pattern(on);
    EXPECT_OK(skl_reduce_by_index(compose_operator(), pattern.handle, on.x->vector, NULL,
                                  on.out->vector));
    on.out->model = composed_by_index(pattern, on.x->model);
}

static void reduce_by_key(operands on)
{
    int64_t *keys = test_allocate(on.length, sizeof *keys), *expected_keys;
    uint32_t *expected;
    for (uint64_t i = 0; i < on.length; i++)
        keys[i] = on.y->model[i];
    uint64_t count = composed_by_key(keys, on.x->model, on.length, &expected_keys, &expected);
    skl_vector *distinct = NULL, *out = NULL;
    EXPECT_OK(
        skl_reduce_by_key(compose_operator(), on.y->vector, on.x->vector, NULL, &distinct, &out));
    ck_assert_uint_eq(skl_vector_length(adopt(out)), count);
    EXPECT_CONTENTS(out, expected, UINT);
    const uint32_t *found = contents(adopt(distinct), UINT);
    for (uint64_t k = 0; k < count; k++)
        EXPECT(found[k] == expected_keys[k], "key %" PRIu64 " is wrong", k);
}

/* The result takes the output's place, so later steps meet its cuts. */
static void migrate(operands on)
{
    uint64_t places = 1 + random_below(100);
    skl_vector *model = make_vector(UCHAR, places, (layout)random_below(BLOCK_LAYOUTS), NULL);
    skl_vector *moved = NULL;
    uint64_t *cuts = cuts_of(model);
    EXPECT_OK(
        skl_migrate(remainder_function(), on.x->vector, SKL_ARGS(skl_uint(places)), model, &moved));
    *on.out = (tracked){adopt(moved), migrated(on.x->model, on.length, cuts), false};
    ck_assert(same_cuts(cuts_of(moved), cuts));
}

static void copy_range(operands on)
{
    uint64_t count = random_below(on.length + 1) >> random_below(4);
    uint64_t from = random_below(on.length - count + 1), to = random_below(on.length - count + 1);
    if (on.x == on.out && from < to + count && to < from + count)
        return;
    EXPECT_OK(skl_vector_copy_range(on.x->vector, from, count, on.out->vector, to));
    memcpy(on.out->model + to, on.x->model + from, count * sizeof(uint32_t));
}

static void start_anew(operands on)
{
    layout where = (layout)random_below(LAYOUTS + 1);
    bool written = where == LAYOUTS || random_below(2);
    uint32_t *model = written ? random_maps(on.length) : test_allocate(on.length, sizeof *model);
    *on.out = (tracked){.model = model, .wrapped = where == LAYOUTS};
    if (on.out->wrapped) {
        uint32_t *array = test_allocate(on.length, sizeof *array);
        on.out->vector = make_wrapped(UINT, on.length, memcpy(array, model, on.length * 4));
    } else {
        on.out->vector = make_vector(UINT, on.length, where, written ? model : NULL);
    }
}

#define STEP(name)  \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    void (*take)(operands);
} steps[] = {
    STEP(write_range),
    STEP(read_range),
    STEP(fill),
    STEP(copy),
    STEP(acquire),
    STEP(acquire),
    STEP(distribute),
    STEP(distribute),
    STEP(balance),
    STEP(accumulate),
    STEP(accumulate),
    STEP(map),
    STEP(map_a_view),
    STEP(zip),
    STEP(reduce),
    STEP(scan),
    STEP(sort),
    STEP(filter),
    STEP(stencil),
    STEP(start_anew),
    STEP(launch),
    STEP(map_with_each),
    STEP(two_windows),
    STEP(gather),
    STEP(zip_with_gathered),
    STEP(scatter),
    STEP(reduce_by_index),
    STEP(reduce_by_key),
    STEP(migrate),
    STEP(copy_range),
};

TEST_EACH(random_programs_agree_with_the_model, PROGRAMS)
{
    const char *text = getenv("SKELTER_TEST_SEED");
    uint64_t seed = text ? strtoull(text, NULL, 10) : 1;
    random_seed(seed * PROGRAMS + (uint64_t)row);
    uint64_t length = random_below(UINT64_C(4) << (row * 16 / (PROGRAMS - 1)));
    tracked pool[VECTORS];
    for (size_t i = 0; i < VECTORS; i++)
        start_anew((operands){.out = &pool[i], .length = length});

    for (int step = 0; step < STEPS; step++) {
        uint64_t which = random_below(COUNT_OF(steps));
        uint64_t x = random_below(VECTORS);
        uint64_t y = random_below(VECTORS);
        uint64_t out = random_below(VECTORS);
        test_note("seed %" PRIu64 ", length %" PRIu64 ", step %d: %s", seed, length, step,
                  steps[which].name);
        steps[which].take((operands){&pool[x], &pool[y], &pool[out], length});
    }
    for (size_t i = 0; i < VECTORS; i++)
        EXPECT_CONTENTS(pool[i].vector, pool[i].model, UINT);
}
