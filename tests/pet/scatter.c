/* Single scatter against STIR's, and what an estimate refuses. tests/osem has the estimate itself,
 * on simulated photons. */
#include "pet/rings.h"

#include <math.h>

enum { DETECTORS = 64, VIEWS = 32, RINGS = 8, BINS = 35, COUNT = DETECTORS * RINGS };

/* A cylinder of water, with a hot one inside it. */
static float *cylinder(const skl_pet_grid *grid, double x, double y, double radius, float value)
{
    float *image = test_allocate(reference_voxels(grid), sizeof *image);
    for (size_t voxel = 0; voxel < reference_voxels(grid); voxel++) {
        size_t i = voxel % grid->size[0], j = voxel / grid->size[0] % grid->size[1];
        double from_x = ((double)i - (grid->size[0] - 1) / 2.0) * grid->voxel[0] - x;
        double from_y = ((double)j - (grid->size[1] - 1) / 2.0) * grid->voxel[1] - y;
        image[voxel] = hypot(from_x, from_y) < radius ? value : 0;
    }
    return image;
}

/* STIR counts all of a scatter point's own voxel in its line integrals, where half of it is
 * crossed. That alone changes the shape by 1.6%, so 2% leaves 0.4% for anything else. */
TEST(single_scatter_has_stirs_shape)
{
    const float *stirs =
        shared_floats("stir_results/single_scatter.npy", (size_t)VIEWS * RINGS * BINS);
    if (!stirs)
        SKIP("STIR's scatter is not under SKELTER_TEST_DATA");
    reference_settings settings = {.grid = {{15, 15, 5}, {20, 20, 31.392}, {0}}};
    skl_pet_scanner scanner = centred_rings(DETECTORS, RINGS, 451.5, 19.62);
    skl_pet_model *model = make_model(&settings, NULL);
    skl_vector *table = make_vector(FLOAT, (uint64_t)COUNT * COUNT, EVEN, NULL);
    EXPECT_OK(
        skl_pet_single_scatter(model, &(skl_pet_energy){350, 650, 0.22}, scanner.crystals, COUNT,
                               make_image(model, cylinder(&settings.grid, 0, 0, 110, 0.096f)),
                               make_image(model, cylinder(&settings.grid, 40, -20, 45, 1)), table));
    const float *ours = contents(table, FLOAT);

    for (int ring = 0; ring <= 3; ring += 3) {
        double cross = 0, our_square = 0, their_square = 0;
        for (int k = 0; k < VIEWS * BINS; k++) {
            int view = k / BINS, bin = k % BINS - BINS / 2;
            int a = ring * DETECTORS + (view + (int)floor(bin / 2.0) + DETECTORS) % DETECTORS;
            int b = ring * DETECTORS + (view - (int)floor((bin + 1) / 2.0) + VIEWS) % DETECTORS;
            double one = (double)ours[a * COUNT + b] + ours[b * COUNT + a];
            double other = stirs[(view * RINGS + ring) * BINS + k % BINS];
            cross += one * other;
            our_square += one * one;
            their_square += other * other;
        }
        double difference = sqrt(1 - cross * cross / (our_square * their_square));
        EXPECT(difference < 0.02, "ring %d differs by %g after scaling", ring, difference);
    }
}

/* A lone voxel of side h lies between two detectors R away, and holds the only activity. Nothing
 * turns, so the photon keeps its energy, and Klein and Nishina give 1 / 3.6 of all scatter for each
 * steradian: r_e^2 = 7.9408e-26 cm^2, over 2.8654e-25 cm^2 at 511 keV. */
TEST(single_scatter_is_in_the_units_of_a_line_integral)
{
    const double h = 10, radius = 300, mu = 0.02, per_steradian = 7.9408 / 28.654;
    skl_pet_scanner scanner = centred_rings(2, 1, radius, 0);
    skl_pet_model *model =
        make_model(&(reference_settings){.grid = {{1, 1, 1}, {h, h, h}, {0}}}, NULL);
    skl_vector *table = make_vector(FLOAT, 4, EVEN, NULL);
    EXPECT_OK(skl_pet_single_scatter(model, &(skl_pet_energy){430, 610, 0.145}, scanner.crystals, 2,
                                     make_image(model, &(float){(float)(10 * mu)}),
                                     make_image(model, &(float){3}), table));
    double line_integral = 3 * h * exp(-mu * h);
    double expected = line_integral * mu * h * h * h * per_steradian * 4 / (radius * radius);
    expect_close(contents(table, FLOAT), (double[]){0, 0, expected, 0}, 4);
}

TEST(an_estimate_of_scatter_refuses_what_it_cannot_model)
{
    const skl_pet_energy energy = {430, 610, 0.145};
    skl_pet_scanner scanner = centred_rings(16, 3, 40, 10);
    reference_mu_map far = {
        {1, 1, 1}, {{9, 0, 0, 0}, {0, 9, 0, 0}, {0, 0, 9, 900}}, &(float){0.1f}, false};
    reference_settings plain = {.grid = ODD_GRID}, timed = {.grid = ODD_GRID, .tof_fwhm = 60};
    skl_pet_scatter *scatter = NULL;
    EXPECT_ERROR(SKL_ERR_STATE,
                 skl_pet_scatter_create(make_model(&plain, NULL), &scanner, &energy, &scatter),
                 "no mu-map");
    EXPECT_ERROR(SKL_ERR_STATE,
                 skl_pet_scatter_create(make_model(&timed, &far), &scanner, &energy, &scatter),
                 "time of flight");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pet_scatter_create(make_model(&plain, &far), &scanner,
                                        &(skl_pet_energy){430, 610, 14.5}, &scatter),
                 "a fraction");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pet_scatter_create(make_model(&plain, &far), &scanner, &energy, &scatter),
                 "nothing inside the scanner");
    ck_assert_ptr_null(scatter);
}
