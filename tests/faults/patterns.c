/* Index patterns, keys and migration. A call that succeeds is right. One that fails leaves its
 * inputs as they were, and its pattern fit for the next call. */
#include "injection.h"
#include "library/pattern_fixtures.h"

enum { SOURCE = 3001, TARGET = 700 };

static void expect_gathers(known_pattern pattern)
{
    uint32_t *data = random_maps(TARGET);
    skl_vector *out = make_vector(UINT, SOURCE, EVEN, NULL);
    EXPECT_OK(skl_gather(pattern.handle, make_vector(UINT, TARGET, RAGGED, data), out));
    EXPECT_CONTENTS(out, gathered(pattern, data, sizeof *data), UINT);
}

/* The handle is set exactly if the call itself has succeeded. */
static void check_and_destroy(known_pattern pattern, skl_status status, bool succeeded)
{
    ck_assert((status == SKL_OK) == (pattern.handle != NULL));
    if (succeeded)
        expect_gathers(pattern);
    EXPECT_OK(skl_pattern_destroy(pattern.handle));
}

FAULT_TEST(pattern_from_indices)
{
    known_pattern pattern = {NULL, test_allocate(SOURCE, sizeof(uint32_t)), SOURCE, TARGET};
    for (size_t i = 0; i < SOURCE; i++)
        pattern.index[i] = (uint32_t)random_below(TARGET);
    skl_vector *indices = make_vector(UINT, SOURCE, EVEN, pattern.index);
    skl_vector *target = make_vector(UINT, TARGET, RAGGED, NULL);
    skl_status status = SKL_OK;
    bool succeeded = SUCCEEDS(status = skl_pattern_create(indices, target, &pattern.handle));
    check_and_destroy(pattern, status, succeeded);
}

FAULT_TEST(pattern_from_runs)
{
    known_pattern pattern = {NULL, test_allocate(SOURCE, sizeof(uint32_t)), SOURCE, TARGET};
    uint32_t counts[TARGET] = {0};
    for (uint32_t i = 0; i < SOURCE; i++)
        counts[pattern.index[i] = i * TARGET / SOURCE]++;
    skl_vector *lengths = make_vector(UINT, TARGET, RAGGED, counts);
    skl_vector *source = make_vector(UINT, SOURCE, EVEN, NULL);
    skl_status status = SKL_OK;
    bool succeeded = SUCCEEDS(status = skl_pattern_create_runs(lengths, source, &pattern.handle));
    check_and_destroy(pattern, status, succeeded);
}

FAULT_TEST(gather)
{
    uint32_t *data = NULL;
    known_pattern pattern = random_pattern(ANYWHERE, SOURCE, EVEN, TARGET, RAGGED);
    skl_vector *x = computed_vector(TARGET, RAGGED, &data);
    skl_vector *out = make_vector(UINT, SOURCE, EVEN, NULL);
    if (!SUCCEEDS(skl_gather(pattern.handle, x, out)))
        EXPECT_OK(skl_gather(pattern.handle, x, out));
    EXPECT_CONTENTS(out, gathered(pattern, data, sizeof *data), UINT);
}

/* The first scatter or reduction finishes the pattern's analysis, so that may fail half-way. */
FAULT_TEST(scatter)
{
    uint32_t *data = NULL, *before = random_maps(TARGET);
    known_pattern pattern = random_pattern(ANYWHERE, SOURCE, EVEN, TARGET, RAGGED);
    skl_vector *x = computed_vector(SOURCE, EVEN, &data);
    skl_vector *out = make_vector(UINT, TARGET, RAGGED, before);
    if (!SUCCEEDS(skl_scatter(pattern.handle, x, out))) {
        EXPECT_OK(skl_vector_write(out, 0, TARGET, before));
        EXPECT_OK(skl_scatter(pattern.handle, x, out));
    }
    EXPECT_CONTENTS(out, scattered(pattern, data, before, sizeof *data), UINT);
}

FAULT_TEST(reduce_by_index)
{
    uint32_t *data = NULL;
    known_pattern pattern = random_pattern(RUNS, SOURCE, EVEN, TARGET, RAGGED);
    skl_function *op = compose_operator();
    skl_vector *x = computed_vector(SOURCE, EVEN, &data);
    skl_vector *out = make_vector(UINT, TARGET, RAGGED, NULL);
    if (!SUCCEEDS(skl_reduce_by_index(op, pattern.handle, x, NULL, out)))
        EXPECT_OK(skl_reduce_by_index(op, pattern.handle, x, NULL, out));
    EXPECT_CONTENTS(out, composed_by_index(pattern, data), UINT);
}

FAULT_TEST(reduce_by_key)
{
    uint32_t *data = NULL, *expected = NULL;
    int64_t *numbers = test_allocate(SOURCE, sizeof *numbers), *expected_keys = NULL;
    for (size_t i = 0; i < SOURCE; i++)
        numbers[i] = (int64_t)random_below(200);
    skl_function *op = compose_operator();
    skl_vector *x = computed_vector(SOURCE, EVEN, &data), *distinct = NULL, *out = NULL;
    skl_vector *keys = make_vector(LONG, SOURCE, EVEN, numbers);
    skl_status status = SKL_OK;
    bool succeeded = SUCCEEDS(status = skl_reduce_by_key(op, keys, x, NULL, &distinct, &out));
    ck_assert((status == SKL_OK) == (adopt(distinct) != NULL));
    ck_assert((status == SKL_OK) == (adopt(out) != NULL));
    if (succeeded) {
        uint64_t count = composed_by_key(numbers, data, SOURCE, &expected_keys, &expected);
        ck_assert_uint_eq(skl_vector_length(out), count);
        EXPECT_CONTENTS(distinct, expected_keys, LONG);
        EXPECT_CONTENTS(out, expected, UINT);
    }
    EXPECT_CONTENTS(x, data, UINT);
}

FAULT_TEST(migrate)
{
    uint32_t *data = NULL;
    skl_function *index = remainder_function();
    skl_vector *x = computed_vector(SOURCE, EVEN, &data), *out = NULL;
    skl_vector *model = make_vector(UINT, TARGET, RAGGED, NULL);
    skl_status status = SKL_OK;
    bool succeeded =
        SUCCEEDS(status = skl_migrate(index, x, SKL_ARGS(skl_uint(TARGET)), model, &out));
    ck_assert((status == SKL_OK) == (adopt(out) != NULL));
    if (succeeded) {
        ck_assert_uint_eq(skl_vector_length(out), SOURCE);
        EXPECT_CONTENTS(out, migrated(data, SOURCE, cuts_of(model)), UINT);
    }
    EXPECT_CONTENTS(x, data, UINT);
}
