/* Single rows of the system matrix, against known values and the reference. */
#include "pet/scene.h"

#include <math.h>
#include <string.h>

static const skl_pet_grid cube = {{4, 4, 4}, {1, 1, 1}, {0}};

static float *project(const reference_settings *settings, const float *image,
                      const skl_pet_event *events, size_t count)
{
    skl_pet_model *model = make_model(settings, NULL);
    skl_vector *lines = make_vector(LINE, count, RAGGED, lines_of(events, count));
    skl_vector *sums = make_vector(FLOAT, count, EVEN, NULL);
    EXPECT_OK(skl_vector_fill(sums, &(float){NAN}, sizeof(float)));
    EXPECT_OK(skl_pet_forward(make_projector(model, lines), make_image(model, image), sums));
    return contents(sums, FLOAT);
}

static const struct {
    const char *name;
    float from[3], to[3];
    double joseph, siddon;
} cube_cases[] = {
    {"both ends equal", {0.5f, 0.5f, 0.5f}, {0.5f, 0.5f, 0.5f}, 0, 0},
    {"a miss", {-9, 7, 0}, {9, 8, 0}, 0, 0},
    {"a LOR that stops short", {-9, 0, 0}, {-3, 0, 0}, 0, 0},
    {"through voxel centres", {-9, 0.5f, 0.5f}, {9, 0.5f, 0.5f}, 4, 4},
    {"along voxel edges", {-9, 0, 0}, {9, 0, 0}, 4, 4},
    {"along the lower face", {-9, -2, 0}, {9, -2, 0}, 2, 4},
    {"along the upper face", {0, 2, 9}, {0, 2, -9}, 2, 0},
    {"ends inside", {-1, 0.5f, 0.5f}, {1, 0.5f, 0.5f}, 2, 2},
    {"ends on voxel centres", {0, -0.5f, 0}, {0, 1.5f, 0}, 3, 2},
    {"within one voxel", {0.1f, 0.1f, 0.1f}, {0.1f, 0.1f, 0.3f}, 0, 0.2},
    {"through corners", {-2, -1, 0}, {2, 1, 0}, 4.47213595, 4.47213595},
    {"the diagonal", {-2, -2, -2}, {2, 2, 2}, 6.92820323, 6.92820323},
    {"grazing a corner", {-1, 5, 0}, {5, -1, 0}, 0, 0},
    {"from very far", {-1e7f, 0.5f, 0.5f}, {1e7f, 0.5f, 0.5f}, 4, 4},
    {"an end that is NaN", {-9, NAN, 0}, {9, 0, 0}, 0, 0},
    {"an infinite end", {-9, 0, 0}, {INFINITY, 0, 0}, 0, 0},
    {"a miss of the greatest length", {-3e38f, 3e38f, 1e30f}, {3e38f, -3e38f, 1e30f}, 0, 0},
};

TEST_EACH(lors_through_a_cube_have_their_known_lengths, 2)
{
    reference_settings settings = settings_of_form(cube, row);
    skl_pet_event events[COUNT_OF(cube_cases)] = {0};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        memcpy(events[i].from, cube_cases[i].from, sizeof events[i].from);
        memcpy(events[i].to, cube_cases[i].to, sizeof events[i].to);
    }
    float *ones = filled_image(&cube, 1, 1);
    float *sums = project(&settings, ones, events, COUNT_OF(events));
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        double known = row ? cube_cases[i].siddon : cube_cases[i].joseph;
        bool is_finite = isfinite(events[i].from[1]) && isfinite(events[i].to[0]);
        double reference =
            is_finite ? reference_project(&settings, &events[i], widened(ones, 64)) : 0;
        EXPECT(fabs(sums[i] - known) < 1e-5 && fabs(reference - known) < 1e-5,
               "%s: %g, and %g by the reference, not %g", cube_cases[i].name, sums[i], reference,
               known);
    }
}

TEST_EACH(a_lor_along_z_crosses_every_thin_voxel, 2)
{
    reference_settings settings =
        settings_of_form((skl_pet_grid){{1, 1, 89}, {1, 1, 25.0 / 89}, {0}}, row);
    skl_pet_event event = {.from = {0, 0, -12.5f}, .to = {0, 0, 12.5f}};
    float sum = *project(&settings, filled_image(&settings.grid, 1, 1), &event, 1);
    EXPECT(fabsf(sum - 25) < 1e-4, "%g", sum);
}

TEST_EACH(random_lors_match_the_reference, FORMS)
{
    enum { COUNT = 3000 };
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, row);
    float *image = filled_image(&settings.grid, 0, 1);
    double *wide = widened(image, reference_voxels(&settings.grid)), expected[COUNT];
    skl_pet_event *events = random_events(&settings.grid, COUNT);
    float *sums = project(&settings, image, events, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        expected[i] = reference_project(&settings, &events[i], wide);
        EXPECT(fabs(sums[i] - expected[i]) < 1e-5 * (1 + expected[i]), "LOR %zu: %g, not %g", i,
               sums[i], expected[i]);
    }
    expect_close(sums, expected, COUNT);
}

static const skl_pet_grid box = {{21, 21, 21}, {2, 2, 2}, {0}};

TEST_EACH(tof_peaks_where_the_source_is, 2)
{
    enum { STEPS = 21 };
    reference_settings settings = settings_of_form(box, 2 + row);
    float *image = filled_image(&box, 0, 0);
    image[reference_voxels(&box) / 2] = 1;
    skl_pet_event events[2][STEPS];
    for (int i = 0; i < STEPS; i++) {
        float tof = (float)i - 10;
        events[0][i] = (skl_pet_event){{-60, -20, 30}, {60, 20, -30}, tof, 1, 0};
        /* The source is 7 mm past this one's middle. */
        events[1][i] = (skl_pet_event){{-66, -22, 33}, {54, 18, -27}, tof, 1, 0};
    }
    float *sums = project(&settings, image, events[0], 2 * (size_t)STEPS);
    for (int i = 0; i < STEPS; i++)
        EXPECT((i == 10 || sums[i] < sums[10]) && (i == 17 || sums[STEPS + i] < sums[STEPS + 17]),
               "t = %d is no lower than the peak", i - 10);
}

/* Siddon's uneven pieces sample the widened Gaussian more coarsely than Joseph's planes. */
TEST_EACH(a_tof_kernel_far_narrower_than_a_voxel_keeps_its_weight, 2)
{
    enum { STEPS = 40 };
    reference_settings settings = settings_of_form(box, row);
    settings.tof_fwhm = 0.001;
    skl_pet_event events[STEPS];
    for (int i = 0; i < STEPS; i++)
        events[i] = (skl_pet_event){{-60, -20, 30}, {60, 21, -30}, 0.1f * (float)i, 1, 0};
    float *sums = project(&settings, filled_image(&box, 1, 1), events, STEPS);
    for (int i = 0; i < STEPS; i++)
        EXPECT(fabsf(sums[i] - 1) < (row ? 0.15 : 0.03), "weight %g at t = %g", sums[i],
               events[i].tof);
}

TEST_EACH(swapping_the_ends_and_negating_tof_changes_nothing, 2)
{
    reference_settings settings = settings_of_form(box, 2 + row);
    double *ones = widened(filled_image(&box, 1, 1), reference_voxels(&box));
    for (int direction = 0; direction < 6; direction++) {
        skl_pet_event event = {{1, 2, 3}, {3, -2, 0}, 7, 1, 0}, swapped = event;
        event.from[direction / 2] = direction % 2 ? 50 : -50;
        event.to[direction / 2] = direction % 2 ? -50 : 50;
        memcpy(swapped.from, event.to, sizeof event.to);
        memcpy(swapped.to, event.from, sizeof event.from);
        swapped.tof = -event.tof;
        reference_problem problem = {&settings, NULL, ones, &event, 1, 1};
        double *image = widened(expect_like_reference(&problem, 1), reference_voxels(&box));
        problem.events = &swapped;
        double change =
            reference_error(expect_like_reference(&problem, 1), image, reference_voxels(&box));
        EXPECT(change < 1e-5, "direction %d changes by %g", direction, change);
    }
}
