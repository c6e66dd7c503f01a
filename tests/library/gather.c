/* Making patterns, and gathering through them. */
#include "pattern_fixtures.h"

static const uint64_t lengths[][2] = {{0, 0}, {0, 5}, {1, 1}, {2, 900}, {3001, 7}, {5003, 4100}};

TEST_EACH(gather_reads_any_pattern_in_any_layouts, LAYOUTS *PATTERN_KINDS)
{
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t mark = test_mark();
        test_note("%" PRIu64 " positions into %" PRIu64, lengths[i][0], lengths[i][1]);
        known_pattern pattern =
            random_pattern((pattern_kind)(row / LAYOUTS), lengths[i][0], row % LAYOUTS,
                           lengths[i][1], (layout)random_below(LAYOUTS));
        uint32_t *data = random_elements(UINT, pattern.target_length);
        skl_vector *x =
            make_vector(UINT, pattern.target_length, (layout)random_below(LAYOUTS), data);
        skl_vector *out =
            make_vector(UINT, pattern.source_length, (layout)random_below(LAYOUTS), NULL);
        EXPECT_OK(skl_gather(pattern.handle, x, out));
        EXPECT_CONTENTS(out, gathered(pattern, data, sizeof *data), UINT);
        test_unwind(mark);
    }
}

TEST(one_pattern_serves_any_type_and_outlives_its_vectors)
{
    enum { LENGTH = 700 };
    known_pattern pattern = {NULL, test_allocate(LENGTH, sizeof(uint32_t)), LENGTH, 100};
    int8_t small[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        pattern.index[i] = (uint32_t)(small[i] = (int8_t)(i * 37 % 100));
    size_t mark = test_mark();
    EXPECT_OK(skl_pattern_create(make_vector((element){"char", 1}, LENGTH, RAGGED, small),
                                 make_index_view(100), &pattern.handle));
    test_unwind(mark);
    particle *data = numbered_particles(100);
    skl_vector *view =
        make_gather_view(pattern.handle, make_vector(particle_type(), 100, EVEN, data));
    skl_vector *out = make_vector(particle_type(), LENGTH, EVEN, NULL);
    EXPECT_OK(skl_pattern_destroy(pattern.handle));
    EXPECT_OK(skl_vector_copy_range(view, 0, LENGTH, out, 0));
    EXPECT_CONTENTS(out, gathered(pattern, data, sizeof *data), particle_type());
}

TEST(a_gather_view_reads_what_its_input_holds_when_it_is_used)
{
    enum { SOURCE = 2500, TARGET = 1000 };
    known_pattern pattern = random_pattern(ANYWHERE, SOURCE, SCATTERED, TARGET, RAGGED);
    uint32_t *data = random_maps(TARGET);
    skl_vector *x = make_vector(UINT, TARGET, RAGGED, NULL);
    skl_vector *view = make_gather_view(pattern.handle, x);
    EXPECT_OK(skl_vector_write(x, 0, TARGET, data));
    uint32_t total;
    EXPECT_OK(skl_reduce(compose_operator(), view, NULL, sizeof total, &total));
    ck_assert_uint_eq(total, composed(gathered(pattern, data, sizeof *data), SOURCE));
}

TEST(gather_views_nest_and_meet_other_cuts)
{
    enum { FIRST = 1200, SECOND = 800, THIRD = 1500 };
    known_pattern inner = random_pattern(NEARBY, SECOND, RAGGED, THIRD, SCATTERED);
    known_pattern outer = random_pattern(RUNS, FIRST, SCATTERED, SECOND, EVEN);
    skl_vector *numbers = make_map_view(narrow_function(), make_index_view(THIRD), NULL);
    skl_vector *view = make_gather_view(outer.handle, make_gather_view(inner.handle, numbers));
    uint32_t *other = random_elements(UINT, FIRST);
    skl_vector *out = make_vector(UINT, FIRST, LAST_RANK, other);
    EXPECT_OK(skl_zip(blend_function(), out, view, NULL, out));
    EXPECT_CONTENTS(out, blended(other, gathered(outer, inner.index, sizeof *other), FIRST), UINT);
}

TEST_EACH(a_skeleton_may_overwrite_the_vector_that_it_gathers_from, LAYOUTS)
{
    enum { LENGTH = 20000 };
    known_pattern pattern = random_pattern(ANYWHERE, LENGTH, EVEN, LENGTH, EVEN);
    uint32_t *data;
    skl_vector *x = computed_vector(LENGTH, row, &data);
    EXPECT_OK(skl_map(scramble_function(), make_gather_view(pattern.handle, x), NULL, x));
    EXPECT_CONTENTS(x, scrambled(gathered(pattern, data, sizeof *data), LENGTH), UINT);
}

TEST(a_bad_index_is_named_by_its_position)
{
    enum { LENGTH = 5000, TARGET = 50 };
    uint32_t *indices = test_allocate(LENGTH, sizeof *indices);
    skl_vector *target = make_vector(FLOAT, TARGET, RAGGED, NULL);
    skl_pattern *pattern = NULL;
    for (int i = 3210; i < LENGTH; i++)
        indices[i] = (uint32_t)(LENGTH + TARGET - 1 - i);
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pattern_create(make_vector(UINT, LENGTH, EVEN, indices), target, &pattern),
                 "position 3210 is 1839, but the target has 50");
    int8_t negative[] = {1, 2, -3, 4};
    EXPECT_ERROR(
        SKL_ERR_ARGUMENT,
        skl_pattern_create(make_vector((element){"char", 1}, 4, EVEN, negative), target, &pattern),
        "position 2 is -3");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pattern_create(make_vector(UINT, 1, EVEN, NULL), make_index_view(0), &pattern),
                 "position 0 is 0");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_pattern_create(target, target, &pattern), "integer");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pattern_create(make_index_view(3), NULL, &pattern), "NULL");
    ck_assert_ptr_null(pattern);
}

TEST(bad_counts_are_refused)
{
    skl_pattern *pattern = NULL;
    int8_t counts[] = {3, 0, 4, -1, 1};
    skl_vector *signed_counts = make_vector((element){"char", 1}, 5, EVEN, counts);
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pattern_create_runs(signed_counts, make_index_view(7), &pattern),
                 "position 3 is -1");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pattern_create_runs(make_vector(UINT, 5, EVEN, counting(5)),
                                         make_index_view(11), &pattern),
                 "add up to 10, but the source has 11");
    /* These add up to the length modulo 2^64. */
    const uint64_t length = UINT64_C(1) << 62, huge[] = {length, length, length, length, length};
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pattern_create_runs(make_vector(ULONG, 5, EVEN, huge), make_index_view(length),
                                         &pattern),
                 "at least");
    ck_assert_ptr_null(pattern);
}

TEST(bad_gathers_are_refused)
{
    skl_pattern *pattern = random_pattern(ANYWHERE, 10, EVEN, 10, EVEN).handle;
    skl_vector *x = make_vector(UINT, 10, EVEN, NULL), *view = NULL;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_gather(pattern, x, x), "the output is the input");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_gather(NULL, x, x), "the pattern is NULL");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_gather(pattern, NULL, NULL), "NULL");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_gather(pattern, x, make_vector(INT, 10, EVEN, NULL)), "int");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_gather(pattern, x, make_vector(UINT, 9, EVEN, NULL)),
                 "source");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_gather_view(pattern, make_index_view(11), &view), "target");
    EXPECT_OK(skl_pattern_destroy(NULL));

    view = make_gather_view(pattern, x);
    EXPECT_OK(skl_vector_accumulate(x, add_operator()));
    EXPECT_ERROR(SKL_ERR_STATE,
                 skl_map(tally_function(), view, SKL_ARGS(skl_whole(x), skl_int(10)), NULL),
                 "merges");
    skl_status status = SKL_OK;
    for (int depth = 0; status == SKL_OK && depth < 100; depth++)
        if ((status = skl_gather_view(pattern, view, &view)) == SKL_OK)
            adopt(view);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, status, "nest");
}
