/* Computed sensitivities, against the reference. */
#include "pet/scene.h"

#include <math.h>
#include <string.h>

static skl_pet_scanner make_rings(uint32_t ring_size, uint32_t rings)
{
    uint32_t count = ring_size * rings;
    float(*crystals)[3] = test_allocate(count, sizeof *crystals);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t ring = i / ring_size;
        double angle = 2 * M_PI * (i % ring_size) / ring_size;
        crystals[i][0] = (float)(30 * sin(angle));
        crystals[i][1] = (float)(-30 * cos(angle));
        crystals[i][2] = (float)(30 * ((ring + 0.5) / rings - 0.4));
    }
    return (skl_pet_scanner){.crystals = (const float(*)[3])crystals, .crystal_count = count};
}

static void count_progress(void *state, uint64_t done, uint64_t total)
{
    double *fraction = state;
    EXPECT((double)done / (double)total > *fraction, "progress went back");
    *fraction = (double)done / (double)total;
}

static float *compute(const reference_settings *settings, const reference_mu_map *map,
                      const skl_pet_scanner *scanner, uint64_t sample, double *error)
{
    skl_pet_model *model = make_model(settings, map);
    skl_vector *sensitivity = make_image(model, NULL);
    double fraction = 0;
    EXPECT_OK(skl_pet_sensitivity(model, scanner, sample,
                                  &(skl_pet_progress){count_progress, &fraction}, sensitivity,
                                  error));
    EXPECT(fraction == 1, "progress ended at %g", fraction);
    if (settings->fov_radius > 0)
        EXPECT_OK(skl_pet_image_mask(model, sensitivity, settings->fov_radius));
    return image_values(model, sensitivity);
}

static void expect_all_pairs(const reference_settings *settings, const reference_mu_map *map,
                             const skl_pet_scanner *scanner)
{
    size_t voxels = reference_voxels(&settings->grid);
    double *expected = test_allocate(voxels, sizeof *expected);
    reference_sensitivity(settings, map, scanner, expected);
    double error = 1;
    expect_close(compute(settings, map, scanner, UINT64_MAX, &error), expected, voxels);
    EXPECT(error == 0, "all pairs have a sampling error of %g", error);
}

/* With an even and an odd number of crystals; time of flight must not enter. */
TEST_EACH(every_pair_counts_once, 2)
{
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, 2 + row);
    skl_pet_scanner scanner = make_rings(40 + (uint32_t)row, 5);
    expect_all_pairs(&settings, NULL, &scanner);
}

TEST(attenuation_psf_and_field_of_view_enter)
{
    reference_settings settings = {.grid = ODD_GRID, .psf_fwhm = 4, .fov_radius = 11};
    reference_mu_map map = {{3, 4, 5},
                            {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, 3, -4}},
                            filled_image(&(skl_pet_grid){.size = {3, 4, 5}}, 0, 3),
                            true};
    skl_pet_scanner scanner = make_rings(40, 5);
    expect_all_pairs(&settings, &map, &scanner);
}

/* A map cut into two slabs of different sizes, the second stored upside down, is still the map. */
TEST_EACH(mu_maps_on_different_grids_add_up, 2)
{
    enum { PLANE = 3 * 4 };
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, row);
    float *values = filled_image(&(skl_pet_grid){.size = {3, 4, 5}}, 0, 3), flipped[3 * PLANE];
    for (int i = 0; i < 3 * PLANE; i++)
        flipped[i] = values[(4 - i / PLANE) * PLANE + i % PLANE];
    reference_mu_map whole = {
        {3, 4, 5}, {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, 3, -4}}, values, false};
    skl_pet_mu_map slabs[] = {{{3, 4, 2}, {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, 3, -4}}, values},
                              {{3, 4, 3}, {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, -3, 8}}, flipped}};
    skl_pet_scanner scanner = make_rings(40, 5);
    size_t voxels = reference_voxels(&settings.grid);
    double *expected = test_allocate(voxels, sizeof *expected);
    reference_sensitivity(&settings, &whole, &scanner, expected);

    skl_pet_model *model = make_model(&settings, NULL);
    skl_vector *found = make_image(model, NULL);
    EXPECT_OK(skl_pet_model_set_mu_maps(model, slabs, COUNT_OF(slabs)));
    EXPECT_OK(skl_pet_sensitivity(model, &scanner, UINT64_MAX, NULL, found, NULL));
    expect_close(image_values(model, found), expected, voxels);
}

/* Both limits fall exactly on some pairs. */
TEST_EACH(limits_on_rise_and_angle_leave_pairs_out, 2)
{
    reference_settings settings = {.grid = ODD_GRID};
    skl_pet_scanner scanner = make_rings(36, 7);
    scanner.max_axial_difference = 2 * 30.0 / 7;
    scanner.min_angle = 150 * M_PI / 180;
    float *azimuths = test_allocate(scanner.crystal_count, sizeof *azimuths);
    for (uint32_t i = 0; i < scanner.crystal_count; i++) {
        uint32_t block = i % 36 / 3;
        azimuths[i] = (float)(block * M_PI / 6);
    }
    scanner.azimuths = row ? azimuths : NULL;
    expect_all_pairs(&settings, NULL, &scanner);
}

TEST(listed_pairs_are_combined)
{
    reference_settings settings = {.grid = ODD_GRID};
    skl_pet_scanner scanner = make_rings(40, 5);
    static const uint32_t detectors[][2] = {{0, 20}, {3, 21}, {30, 9}, {17, 39}, {5, 25}};
    static const uint32_t rings[][2] = {{0, 0}, {1, 4}, {4, 2}};
    scanner.ring_size = 40;
    scanner.detector_pairs = detectors;
    scanner.detector_pair_count = COUNT_OF(detectors);
    scanner.ring_pairs = rings;
    scanner.ring_pair_count = COUNT_OF(rings);
    EXPECT(skl_pet_pair_count(&scanner) == 15, "wrong count");
    expect_all_pairs(&settings, NULL, &scanner);
}

TEST(a_sample_is_even_and_scaled_up)
{
    reference_settings settings = {.grid = {{6, 6, 4}, {5, 5, 6}, {0, 0, 3}}};
    skl_pet_scanner scanner = make_rings(100, 12);
    size_t voxels = reference_voxels(&settings.grid);
    double *all = widened(compute(&settings, NULL, &scanner, UINT64_MAX, NULL), voxels);
    /* A stride of exactly 10 would keep to a tenth of the crystals. */
    float *sampled = compute(&settings, NULL, &scanner, skl_pet_pair_count(&scanner) / 10, NULL);
    double error = reference_error(sampled, all, voxels);
    EXPECT(error > 0 && error < 0.03, "the sample is off by %g", error);
    EXPECT(skl_pet_least_sample(&scanner, &settings.grid) == skl_pet_pair_count(&scanner),
           "a small scanner is sampled");
}

/* The error and its estimate are each a mean over the 1287 voxels, of which about 200 are
 * independent with the PSF. So each scatters by 1 / sqrt(2 * 200), and their ratio by 7%. */
TEST_EACH(a_samples_error_is_estimated_within_three_sigma, 3)
{
    reference_settings settings = {.grid = ODD_GRID, .psf_fwhm = row == 2 ? 4 : 0};
    skl_pet_scanner scanner = make_rings(100, 8);
    uint64_t sample = skl_pet_pair_count(&scanner) / (row == 1 ? 3 : 20) | 1;
    size_t voxels = reference_voxels(&settings.grid);
    double estimate = 0, squares = 0, total = 0;
    float *all = compute(&settings, NULL, &scanner, UINT64_MAX, NULL);
    float *sampled = compute(&settings, NULL, &scanner, sample, &estimate);
    for (size_t voxel = 0; voxel < voxels; voxel++) {
        squares += all[voxel] > 0 ? pow(sampled[voxel] - all[voxel], 2) / all[voxel] : 0;
        total += all[voxel];
    }
    double error = sqrt(squares / total);
    EXPECT(fabs(estimate / error - 1) < 0.21, "%g is estimated as %g", error, estimate);
    EXPECT_SAME(compute(&settings, NULL, &scanner, sample, NULL), sampled, voxels, FLOAT);
}

TEST(only_gpus_take_all_pairs_of_a_large_scanner_by_default)
{
    reference_settings settings = {.grid = ODD_GRID};
    skl_pet_scanner large = make_rings(500, 40), huge = make_rings(2000, 400);
    skl_pet_model *model = make_model(&settings, NULL);
    const char *type = NULL;
    EXPECT_OK(skl_device_property(test_context(), 0, "type", &type));
    uint64_t all = skl_pet_pair_count(&large), least = skl_pet_least_sample(&large, &settings.grid);
    EXPECT(least < all / 2, "the scanner is too small to be sampled");
    ck_assert_uint_eq(skl_pet_default_sample(model, &large),
                      strcmp(type, "gpu") == 0 ? all : least);
    ck_assert_uint_eq(skl_pet_default_sample(model, &huge),
                      skl_pet_least_sample(&huge, &settings.grid));
}
