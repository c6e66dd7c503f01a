/* Whole updates, against the reference. */
#include "engine/scene.h"

#include <math.h>
#include <string.h>

static double *random_sensitivity(const engine_grid *grid, float scale)
{
    return widened(filled_image(grid, scale, 2 * scale), reference_voxels(grid));
}

static reference_problem random_problem(const engine_settings *settings, size_t count,
                                        uint32_t subsets)
{
    return (reference_problem){.settings = settings,
                               .sensitivity = random_sensitivity(&settings->grid, 100),
                               .events = random_events(&settings->grid, count),
                               .event_count = count,
                               .subsets = subsets};
}

static void add_factors(reference_problem *problem, double additive)
{
    engine_event *events = (engine_event *)problem->events;
    for (size_t i = 0; i < problem->event_count; i++) {
        events[i].multiplicative = i % 50 ? (float)random_between(0.2, 2) : 0;
        events[i].additive = (float)random_between(additive / 2, additive);
    }
}

/* Several groups of lines in each subset, with borders, misses and all three main axes. */
TEST_EACH(images_match_the_reference, FORMS)
{
    engine_settings settings = settings_of_form((engine_grid)ODD_GRID, row);
    reference_problem problem = random_problem(&settings, 30001, 3);
    expect_like_reference(&problem, 2);
}

TEST_EACH(factors_attenuation_and_psf_match_the_reference, 2)
{
    engine_settings settings = settings_of_form((engine_grid)ODD_GRID, 3 * row);
    settings.psf_fwhm = 4;
    reference_problem problem = random_problem(&settings, 8000, 2);
    add_factors(&problem, 0.5);
    /* Off centre, flipped in x, and turned about z. */
    engine_mu_map map = {{5, 6, 4},
                         {{-3.2, -1.2, 0, 12}, {-2.4, 1.6, 0, -3}, {0, 0, 5, -2}},
                         filled_image(&(engine_grid){.size = {5, 6, 4}}, 0, 2),
                         false};
    problem.map = &map;
    float *attenuated = expect_like_reference(&problem, 2);
    map.sensitivity_only = true;
    size_t voxels = reference_voxels(&settings.grid);
    EXPECT(reference_error(expect_like_reference(&problem, 2), widened(attenuated, voxels),
                           voxels) > 0.01,
           "the mu-map makes no difference");
}

TEST(the_post_filter_matches_the_reference_even_when_wider_than_the_grid)
{
    engine_settings settings = {.grid = ODD_GRID};
    size_t voxels = reference_voxels(&settings.grid);
    float *image = filled_image(&settings.grid, 0, 1), *found = filled_image(&settings.grid, 0, 0);
    engine *solver = make_engine(&settings);
    EXPECT_DONE(engine_set_image(solver, image));
    const double widths[] = {4, 60, 0};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        double *expected = widened(image, voxels);
        reference_blur(&settings.grid, widths[i], expected);
        EXPECT_DONE(engine_get_image(solver, widths[i], found));
        expect_close(found, expected, voxels);
    }
}

/* ---- The range of the sums -------------------------------------------------------------- */

TEST_EACH(any_scale_of_sensitivity_keeps_the_counts, 3)
{
    engine_settings settings = {.grid = ODD_GRID};
    reference_problem problem = random_problem(&settings, 6000, 2);
    problem.sensitivity = random_sensitivity(&settings.grid, (float[]){1e-9f, 1e8f, 1e15f}[row]);
    float *image = expect_like_reference(&problem, 2);

    size_t voxels = reference_voxels(&settings.grid);
    double total = 0, *scratch = widened(image, voxels);
    for (size_t voxel = 0; voxel < voxels; voxel++)
        total += problem.sensitivity[voxel] * image[voxel];
    double counts = 2 * (double)reference_step(&problem, 1, scratch);
    EXPECT(fabs(total / counts - 1) < 1e-5, "%g counts, not %g", total, counts);
}

TEST(a_point_source_on_a_faint_background_matches_the_reference)
{
    engine_settings settings = {.grid = ODD_GRID};
    reference_problem problem = random_problem(&settings, 40000, 1);
    engine_event *events = (engine_event *)problem.events;
    for (size_t i = 0; i < problem.event_count; i++)
        for (int axis = 0; i % 20 && axis < 3; axis++) {
            float direction = (float)random_between(-100, 100);
            events[i].from[axis] = (float)settings.grid.center[axis] - direction;
            events[i].to[axis] = (float)settings.grid.center[axis] + direction;
        }
    expect_like_reference(&problem, 5);
}

/* Each faintness takes another way: through tiles without and with carries, past them, as shares.
 */
TEST_EACH(events_through_faint_voxels_count_in_full, 2)
{
    engine_settings settings = {.grid = ODD_GRID, .psf_fwhm = row ? 0.7 : 0};
    reference_problem problem = random_problem(&settings, 20000, 1);
    size_t voxels = reference_voxels(&settings.grid);
    engine *solver = make_engine(&settings);
    problem.sensitivity = widened(filled_image(&settings.grid, 1, 1), voxels);
    EXPECT_DONE(engine_set_sensitivity(solver, NULL));
    const float faintness[] = {3e-3f, 1e-4f, 1e-6f, 1e-12f, 1e-25f, 1};
    for (size_t i = 0; i < COUNT_OF(faintness); i++) {
        float *start = filled_image(&settings.grid, faintness[i], 2 * faintness[i]);
        for (size_t voxel = 0; voxel < voxels / 9; voxel++)
            start[voxel] = 1;
        EXPECT_DONE(engine_set_image(solver, start));
        double *expected = widened(start, voxels);
        reference_step(&problem, 0, expected);
        expect_close(reconstruct(solver, &problem, 1), expected, voxels);
    }
}

TEST(additive_terms_may_dwarf_the_image)
{
    engine_settings settings = {.grid = ODD_GRID};
    reference_problem problem = random_problem(&settings, 5000, 1);
    add_factors(&problem, 1e9);
    expect_like_reference(&problem, 2);
}

/* ---- Few events ------------------------------------------------------------------------- */

TEST_EACH(each_of_a_few_events_is_used_once, 2)
{
    engine_settings settings = {.grid = {{3, 3, 2}, {4, 4, 4}, {0}}};
    reference_problem problem =
        row ? random_problem(&settings, 3, 3) : random_problem(&settings, 103, 10);
    engine_event *events = (engine_event *)problem.events;
    for (size_t i = 0; i < problem.event_count; i++)
        for (int axis = 0; axis < 3; axis++)
            events[i].to[axis] = (float)random_between(-1, 1) - events[i].from[axis];
    double *sensitivity = (double *)problem.sensitivity;
    sensitivity[0] = sensitivity[7] = 0;
    float *image = expect_like_reference(&problem, 2);
    EXPECT(image[0] == 0 && image[7] == 0, "a voxel without sensitivity has a value");
}

TEST(events_that_all_miss_leave_zeros)
{
    engine_settings settings = {.grid = ODD_GRID};
    engine_event events[2] = {{{90, 0, 0}, {90, 9, 0}, 0, 1, 0}, {{0}, {0}, 0, 1, 1}};
    engine *solver = make_engine(&settings);
    EXPECT_DONE(engine_set_sensitivity(solver, NULL));
    float *image =
        reconstruct(solver, &(reference_problem){&settings, NULL, NULL, events, 2, 2}, 1);
    EXPECT_SAME(image, filled_image(&settings.grid, 0, 0), reference_voxels(&settings.grid), FLOAT);
}

TEST(a_point_lands_in_its_voxel)
{
    engine_settings settings = {.grid = {{9, 9, 9}, {2, 2, 2}, {12, 16, 36}}};
    engine_event events[] = {{{-90, 20, 30}, {90, 20, 30}, 0, 1, 0},
                             {{10, -90, 30}, {10, 90, 30}, 0, 1, 0},
                             {{10, 20, -90}, {10, 20, 90}, 0, 1, 0}};
    engine *solver = make_engine(&settings);
    EXPECT_DONE(engine_set_sensitivity(solver, NULL));
    float *image =
        reconstruct(solver, &(reference_problem){&settings, NULL, NULL, events, 3, 3}, 1);
    for (size_t voxel = 0; voxel < reference_voxels(&settings.grid); voxel++)
        EXPECT(fabsf(image[voxel] - (voxel == (1 * 9 + 6) * 9 + 3 ? 3.f : 0)) < 1e-4,
               "voxel %zu is %g", voxel, image[voxel]);
}

/* ---- Sizes ------------------------------------------------------------------------------ */

/* Windows of several bands; too wide for any; and grids one voxel thick. */
TEST_EACH(planes_of_any_size_match_the_reference, 4)
{
    const engine_grid grids[] = {{{6, 190, 170}, {30, 1, 1}, {0}},
                                 {{3, 4, 1500}, {400, 400, 1}, {0}},
                                 {{40, 30, 1}, {1, 1, 9}, {0}},
                                 {{1, 1, 1}, {9, 9, 9}, {0}}};
    engine_settings settings = {.grid = grids[row]};
    reference_problem problem = random_problem(&settings, 9000, 1);
    engine_event *events = (engine_event *)problem.events;
    /* Steep across x, so that the large planes are the main axis's. */
    for (size_t i = 0; row < 2 && i < problem.event_count; i++) {
        events[i].from[0] = -4 * (float)grids[row].voxel[0];
        events[i].to[0] = 4 * (float)grids[row].voxel[0];
        for (int axis = 1; axis < 3; axis++) {
            double voxel = grids[row].voxel[axis], half = grids[row].size[axis] * voxel / 2;
            events[i].from[axis] = (float)random_between(-half, half);
            events[i].to[axis] = events[i].from[axis] + (float)(voxel * random_between(-7, 7));
        }
    }
    expect_like_reference(&problem, 2);
}

TEST(streaming_and_resuming_give_the_same_bytes)
{
    engine_settings settings = settings_of_form((engine_grid)ODD_GRID, 2);
    reference_problem problem = random_problem(&settings, 50003, 3);
    add_factors(&problem, 0.01);
    engine *resident = make_engine(&settings);
    EXPECT_DONE(engine_set_sensitivity(resident, NULL));
    float *halfway = reconstruct(resident, &problem, 1),
          *whole = reconstruct(resident, &problem, 1);

    settings.event_memory = 300000;
    engine *streamed = make_engine(&settings);
    EXPECT_DONE(engine_set_sensitivity(streamed, NULL) && engine_set_image(streamed, halfway));
    EXPECT_SAME(reconstruct(streamed, &problem, 1), whole, reference_voxels(&settings.grid), FLOAT);
    EXPECT(engine_is_streaming(streamed) && !engine_is_streaming(resident), "wrongly streamed");
}

/* Many iterations make it pay to move the lines between the devices, if these have tiles. */
TEST(dealing_lines_by_place_gives_the_same_bytes)
{
    engine_settings settings = settings_of_form((engine_grid)ODD_GRID, 0);
    reference_problem problem = random_problem(&settings, 50003, 2);
    const char *tuning = NULL;
    EXPECT_OK(skl_device_property(test_context(), 0, "tuning", &tuning));
    float *images[2];
    uint64_t sent[2];
    for (int deals = 0; deals < 2; deals++) {
        settings.iterations = deals ? 100 : 1;
        engine *solver = make_engine(&settings);
        EXPECT_DONE(engine_set_sensitivity(solver, NULL));
        uint64_t before = counter("bytes_sent");
        images[deals] = reconstruct(solver, &problem, 1);
        sent[deals] = counter("bytes_sent") - before;
    }
    EXPECT_SAME(images[1], images[0], reference_voxels(&settings.grid), FLOAT);
    ck_assert((sent[1] > sent[0]) == (test_ranks() > 1 && strcmp(tuning, "cpu") != 0));
}

TEST(events_load_in_several_rounds)
{
    engine_settings settings = {.grid = {{4, 3, 2}, {1, 1, 1}, {0}}};
    reference_problem problem = random_problem(&settings, 600011, 7);
    expect_like_reference(&problem, 1);
}

/* ---- Failures --------------------------------------------------------------------------- */

TEST_EACH(impossible_grids_are_refused, 3)
{
    const engine_grid grids[] = {{{4, 4, 4000000000}, {1, 1, 1}, {0}},
                                 {{2000, 2000, 2000}, {1, 1, 1}, {0}},
                                 {{4, 4, 4}, {1, 0, 1}, {0}}};
    engine *solver = NULL;
    EXPECT(!engine_create(test_context(), &(engine_settings){.grid = grids[row]}, &solver) &&
               strstr(failure_message(), row < 2 ? "the limits" : "no volume"),
           "%s", failure_message());
}

static bool fail_on_last_rank(void *state, uint64_t index, uint64_t stride, size_t count,
                              engine_event *events)
{
    (void)state, (void)index, (void)stride;
    memset(events, 0, count * sizeof *events);
    return test_rank() < test_ranks() - 1 || FAIL("the disk went away");
}

TEST_EACH(a_failed_read_reaches_every_rank, 2)
{
    engine *solver = make_engine(&(engine_settings){.grid = ODD_GRID, .event_memory = row ? 1 : 0});
    engine_source source = {10 * (uint64_t)test_rank(), 10, fail_on_last_rank, NULL};
    EXPECT_DONE(engine_set_sensitivity(solver, NULL));
    EXPECT(engine_set_events(solver, &source, 2) == (row == 1), "read at the wrong time");
    EXPECT((row == 0 || !engine_step(solver, 0)) && strstr(failure_message(), "disk"), "%s",
           failure_message());
}
