/* Computed sensitivities, against the reference. */
#include "engine/scene.h"

#include <math.h>

static engine_scanner make_rings(uint32_t ring_size, uint32_t rings)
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
    return (engine_scanner){.crystals = (const float(*)[3])crystals, .crystal_count = count};
}

static void count_progress(void *state, uint64_t done, uint64_t total)
{
    double *fraction = state;
    EXPECT((double)done / (double)total > *fraction, "progress went back");
    *fraction = (double)done / (double)total;
}

static float *compute(const engine_settings *settings, const engine_mu_map *map,
                      const engine_scanner *scanner, uint64_t sample)
{
    engine *solver = make_engine(settings);
    float *found = filled_image(&settings->grid, 0, 0),
          *start = filled_image(&settings->grid, 0, 0);
    double fraction = 0;
    EXPECT_DONE(!map || engine_set_mu_maps(solver, map, 1));
    EXPECT_DONE(engine_compute_sensitivity(solver, scanner, sample,
                                           &(engine_progress){count_progress, &fraction}));
    EXPECT_DONE(engine_get_sensitivity(solver, found) && engine_get_image(solver, 0, start));
    EXPECT(fraction == 1, "progress ended at %g", fraction);
    for (size_t voxel = 0; voxel < reference_voxels(&settings->grid); voxel++)
        EXPECT(start[voxel] == (found[voxel] > 0), "voxel %zu starts at %g", voxel, start[voxel]);
    return found;
}

static void expect_all_pairs(const engine_settings *settings, const engine_mu_map *map,
                             const engine_scanner *scanner)
{
    size_t voxels = reference_voxels(&settings->grid);
    double *expected = test_allocate(voxels, sizeof *expected);
    reference_sensitivity(settings, map, scanner, expected);
    expect_close(compute(settings, map, scanner, UINT64_MAX), expected, voxels);
}

/* With an even and an odd number of crystals; time of flight must not enter. */
TEST_EACH(every_pair_counts_once, 2)
{
    engine_settings settings = settings_of_form((engine_grid)ODD_GRID, 2 + row);
    engine_scanner scanner = make_rings(40 + (uint32_t)row, 5);
    expect_all_pairs(&settings, NULL, &scanner);
}

TEST(attenuation_psf_and_field_of_view_enter)
{
    engine_settings settings = {.grid = ODD_GRID, .psf_fwhm = 4, .fov_radius = 11};
    engine_mu_map map = {{3, 4, 5},
                         {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, 3, -4}},
                         filled_image(&(engine_grid){.size = {3, 4, 5}}, 0, 3),
                         true};
    engine_scanner scanner = make_rings(40, 5);
    expect_all_pairs(&settings, &map, &scanner);
}

/* A map cut into two slabs of different sizes, the second stored upside down, is still the map. */
TEST_EACH(mu_maps_on_different_grids_add_up, 2)
{
    enum { PLANE = 3 * 4 };
    engine_settings settings = settings_of_form((engine_grid)ODD_GRID, row);
    float *values = filled_image(&(engine_grid){.size = {3, 4, 5}}, 0, 3), flipped[3 * PLANE];
    for (int i = 0; i < 3 * PLANE; i++)
        flipped[i] = values[(4 - i / PLANE) * PLANE + i % PLANE];
    engine_mu_map whole = {{3, 4, 5}, {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, 3, -4}}, values, false};
    engine_mu_map slabs[] = {
        {{3, 4, 2}, {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, 3, -4}}, values, false},
        {{3, 4, 3}, {{4, 0, 0, 1}, {0, -5, 0, 9}, {0, 0, -3, 8}}, flipped, false}};
    engine_scanner scanner = make_rings(40, 5);
    size_t voxels = reference_voxels(&settings.grid);
    double *expected = test_allocate(voxels, sizeof *expected);
    reference_sensitivity(&settings, &whole, &scanner, expected);

    engine *solver = make_engine(&settings);
    float *found = filled_image(&settings.grid, 0, 0);
    EXPECT_DONE(engine_set_mu_maps(solver, slabs, COUNT_OF(slabs)) &&
                engine_compute_sensitivity(solver, &scanner, UINT64_MAX, NULL) &&
                engine_get_sensitivity(solver, found));
    expect_close(found, expected, voxels);
}

/* Both limits fall exactly on some pairs. */
TEST_EACH(limits_on_rise_and_angle_leave_pairs_out, 2)
{
    engine_settings settings = {.grid = ODD_GRID};
    engine_scanner scanner = make_rings(36, 7);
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
    engine_settings settings = {.grid = ODD_GRID};
    engine_scanner scanner = make_rings(40, 5);
    static const uint32_t detectors[][2] = {{0, 20}, {3, 21}, {30, 9}, {17, 39}, {5, 25}};
    static const uint32_t rings[][2] = {{0, 0}, {1, 4}, {4, 2}};
    scanner.ring_size = 40;
    scanner.detector_pairs = detectors;
    scanner.detector_pair_count = COUNT_OF(detectors);
    scanner.ring_pairs = rings;
    scanner.ring_pair_count = COUNT_OF(rings);
    EXPECT(engine_pair_count(&scanner) == 15, "wrong count");
    expect_all_pairs(&settings, NULL, &scanner);
}

TEST(a_sample_is_even_and_scaled_up)
{
    engine_settings settings = {.grid = {{6, 6, 4}, {5, 5, 6}, {0, 0, 3}}};
    engine_scanner scanner = make_rings(100, 12);
    size_t voxels = reference_voxels(&settings.grid);
    double *all = widened(compute(&settings, NULL, &scanner, UINT64_MAX), voxels);
    /* A stride of exactly 10 would keep to a tenth of the crystals. */
    float *sampled = compute(&settings, NULL, &scanner, engine_pair_count(&scanner) / 10);
    double error = reference_error(sampled, all, voxels);
    EXPECT(error > 0 && error < 0.03, "the sample is off by %g", error);
    EXPECT(engine_default_sample(&scanner, &settings.grid) == engine_pair_count(&scanner),
           "a small scanner is sampled");
}
