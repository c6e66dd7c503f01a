/* Whole updates, against the reference. */
#include "pet/scene.h"

#include <math.h>
#include <string.h>

static double *random_sensitivity(const skl_pet_grid *grid, float scale)
{
    return widened(filled_image(grid, scale, 2 * scale), reference_voxels(grid));
}

static reference_problem random_problem(const reference_settings *settings, size_t count,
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
    skl_pet_event *events = (skl_pet_event *)problem->events;
    for (size_t i = 0; i < problem->event_count; i++) {
        events[i].multiplicative = i % 50 ? (float)random_between(0.2, 2) : 0;
        events[i].additive = (float)random_between(additive / 2, additive);
    }
}

/* Several groups of lines in each subset, with borders, misses and all three main axes. */
TEST_EACH(images_match_the_reference, FORMS)
{
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, row);
    reference_problem problem = random_problem(&settings, 30001, 3);
    expect_like_reference(&problem, 2);
}

TEST_EACH(factors_attenuation_and_psf_match_the_reference, 2)
{
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, 3 * row);
    settings.psf_fwhm = 4;
    reference_problem problem = random_problem(&settings, 8000, 2);
    add_factors(&problem, 0.5);
    /* Off centre, flipped in x, and turned about z. */
    reference_mu_map map = {{5, 6, 4},
                            {{-3.2, -1.2, 0, 12}, {-2.4, 1.6, 0, -3}, {0, 0, 5, -2}},
                            filled_image(&(skl_pet_grid){.size = {5, 6, 4}}, 0, 2),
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
    reference_settings settings = {.grid = ODD_GRID};
    size_t voxels = reference_voxels(&settings.grid);
    float *values = filled_image(&settings.grid, 0, 1);
    skl_pet_model *model = make_model(&settings, NULL);
    const double widths[] = {4, 60, 0};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        double *expected = widened(values, voxels);
        reference_blur(&settings.grid, widths[i], expected);
        skl_vector *image = make_image(model, values), *out = i ? make_image(model, NULL) : image;
        EXPECT_OK(skl_pet_image_blur(model, image, widths[i], out));
        expect_close(image_values(model, out), expected, voxels);
    }
}

/* ---- The range of the sums -------------------------------------------------------------- */

TEST_EACH(any_scale_of_sensitivity_keeps_the_counts, 3)
{
    reference_settings settings = {.grid = ODD_GRID};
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
    reference_settings settings = {.grid = ODD_GRID};
    reference_problem problem = random_problem(&settings, 40000, 1);
    skl_pet_event *events = (skl_pet_event *)problem.events;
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
    reference_settings settings = {.grid = ODD_GRID, .psf_fwhm = row ? 0.7 : 0};
    reference_problem problem = random_problem(&settings, 20000, 1);
    size_t voxels = reference_voxels(&settings.grid);
    problem.sensitivity = widened(filled_image(&settings.grid, 1, 1), voxels);
    solver *osem = make_solver(&problem);
    const float faintness[] = {3e-3f, 1e-4f, 1e-6f, 1e-12f, 1e-25f, 1};
    for (size_t i = 0; i < COUNT_OF(faintness); i++) {
        float *start = filled_image(&settings.grid, faintness[i], 2 * faintness[i]);
        for (size_t voxel = 0; voxel < voxels / 9; voxel++)
            start[voxel] = 1;
        EXPECT_OK(skl_pet_image_write(osem->model, start, osem->image));
        double *expected = widened(start, voxels);
        reference_step(&problem, 0, expected);
        expect_close(reconstruct(osem, &problem, 1), expected, voxels);
    }
}

TEST(additive_terms_may_dwarf_the_image)
{
    reference_settings settings = {.grid = ODD_GRID};
    reference_problem problem = random_problem(&settings, 5000, 1);
    add_factors(&problem, 1e9);
    expect_like_reference(&problem, 2);
}

/* ---- Few events ------------------------------------------------------------------------- */

TEST_EACH(each_of_a_few_events_is_used_once, 2)
{
    reference_settings settings = {.grid = {{3, 3, 2}, {4, 4, 4}, {0}}};
    reference_problem problem =
        row ? random_problem(&settings, 3, 3) : random_problem(&settings, 103, 10);
    skl_pet_event *events = (skl_pet_event *)problem.events;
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
    reference_settings settings = {.grid = ODD_GRID};
    skl_pet_event events[2] = {{{90, 0, 0}, {90, 9, 0}, 0, 1, 0}, {{0}, {0}, 0, 1, 1}};
    reference_problem problem = {&settings, NULL, NULL, events, 2, 2};
    float *image = reconstruct(make_solver(&problem), &problem, 1);
    EXPECT_SAME(image, filled_image(&settings.grid, 0, 0), reference_voxels(&settings.grid), FLOAT);
}

TEST(a_point_lands_in_its_voxel)
{
    reference_settings settings = {.grid = {{9, 9, 9}, {2, 2, 2}, {12, 16, 36}}};
    skl_pet_event events[] = {{{-90, 20, 30}, {90, 20, 30}, 0, 1, 0},
                              {{10, -90, 30}, {10, 90, 30}, 0, 1, 0},
                              {{10, 20, -90}, {10, 20, 90}, 0, 1, 0}};
    reference_problem problem = {&settings, NULL, NULL, events, 3, 3};
    float *image = reconstruct(make_solver(&problem), &problem, 1);
    for (size_t voxel = 0; voxel < reference_voxels(&settings.grid); voxel++)
        EXPECT(fabsf(image[voxel] - (voxel == (1 * 9 + 6) * 9 + 3 ? 3.f : 0)) < 1e-4,
               "voxel %zu is %g", voxel, image[voxel]);
}

/* ---- Sizes ------------------------------------------------------------------------------ */

/* Windows of several bands; too wide for any; and grids one voxel thick. */
TEST_EACH(planes_of_any_size_match_the_reference, 4)
{
    const skl_pet_grid grids[] = {{{6, 190, 170}, {30, 1, 1}, {0}},
                                  {{3, 4, 1500}, {400, 400, 1}, {0}},
                                  {{40, 30, 1}, {1, 1, 9}, {0}},
                                  {{1, 1, 1}, {9, 9, 9}, {0}}};
    reference_settings settings = {.grid = grids[row]};
    reference_problem problem = random_problem(&settings, 9000, 1);
    skl_pet_event *events = (skl_pet_event *)problem.events;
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
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, 2);
    reference_problem problem = random_problem(&settings, 50003, 3);
    add_factors(&problem, 0.01);
    solver *resident = make_solver(&problem);
    float *halfway = reconstruct(resident, &problem, 1),
          *whole = reconstruct(resident, &problem, 1);

    solver *streamed = make_solver(&problem);
    streamed->settings.event_memory = 300000;
    EXPECT_OK(skl_pet_image_write(streamed->model, halfway, streamed->image));
    EXPECT_SAME(reconstruct(streamed, &problem, 1), whole, reference_voxels(&settings.grid), FLOAT);
    EXPECT(streamed->has_streamed && !resident->has_streamed, "wrongly streamed");
}

/* Many iterations make it pay to move the lines between the devices, if these have tiles. */
TEST(dealing_lines_by_place_gives_the_same_bytes)
{
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, 0);
    reference_problem problem = random_problem(&settings, 50003, 2);
    const char *tuning = NULL;
    EXPECT_OK(skl_device_property(test_context(), 0, "tuning", &tuning));
    float *images[2];
    uint64_t sent[2];
    for (int deals = 0; deals < 2; deals++) {
        solver *osem = make_solver(&problem);
        osem->settings.iterations = deals ? 100 : 1;
        uint64_t before = counter("bytes_sent");
        images[deals] = reconstruct(osem, &problem, 1);
        sent[deals] = counter("bytes_sent") - before;
    }
    EXPECT_SAME(images[1], images[0], reference_voxels(&settings.grid), FLOAT);
    ck_assert((sent[1] > sent[0]) == (test_ranks() > 1 && strcmp(tuning, "cpu") != 0));
}

/* A ray has 48 bytes. With 95 for each event, the chunks and the subsets cannot both be whole. */
TEST(events_that_fit_only_once_are_dealt_in_rounds)
{
    reference_settings settings = {.grid = {{4, 3, 2}, {1, 1, 1}, {0}}};
    uint64_t devices = (uint64_t)skl_device_count(test_context());
    reference_problem problem = random_problem(&settings, 600011, 3);
    solver *tight = make_solver(&problem);
    tight->settings.event_memory = 95 * problem.event_count / devices;
    EXPECT_SAME(reconstruct(tight, &problem, 1), expect_like_reference(&problem, 1),
                reference_voxels(&settings.grid), FLOAT);
    EXPECT(!tight->has_streamed, "they were streamed");
}

TEST(events_that_are_not_valid_are_left_out)
{
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, 2);
    reference_problem problem = random_problem(&settings, 2000, 1);
    skl_pet_event *events = (skl_pet_event *)problem.events;
    for (size_t i = 0; i < 700; i++)
        events[i].multiplicative = 0;
    float *expected = expect_like_reference(&problem, 1);
    for (size_t i = 0; i < 700; i++) {
        float *fields[] = {&events[i].from[i % 3],   &events[i].to[i % 3],      &events[i].tof,
                           &events[i].additive,      &events[i].multiplicative, &events[i].additive,
                           &events[i].multiplicative};
        events[i].multiplicative = 1;
        *fields[i % 7] = i % 7 >= 5 ? -1 : i % 2 ? NAN : INFINITY;
    }
    EXPECT_SAME(reconstruct(make_solver(&problem), &problem, 1), expected,
                reference_voxels(&settings.grid), FLOAT);
}
