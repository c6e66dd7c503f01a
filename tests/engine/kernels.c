/* Every kernel once, on little enough data for a simulator. */
#include "engine/scene.h"

TEST_EACH(every_kernel_runs, 2)
{
    engine_settings settings = settings_of_form((engine_grid){{5, 4, 3}, {2, 2, 2}, {0}}, 3 * row);
    settings.psf_fwhm = row;
    settings.fov_radius = 4.5;
    size_t voxels = reference_voxels(&settings.grid);
    float crystals[24][3];
    for (size_t i = 0; i < COUNT_OF(crystals); i++)
        for (int axis = 0; axis < 3; axis++)
            crystals[i][axis] = (float)random_between(-9, 9);
    engine_scanner scanner = {.crystals = (const float(*)[3])crystals, .crystal_count = 24};
    engine_mu_map map = {{5, 4, 3},
                         {{1, 0, 0, -2}, {0, 1, 0, -2}, {0, 0, 1, -1}},
                         filled_image(&settings.grid, 0, 1),
                         false};
    double *sensitivity = test_allocate(voxels, sizeof *sensitivity);
    reference_sensitivity(&settings, &map, &scanner, sensitivity);

    /* The faint half of the image sends events the heavy ways. */
    float *start = filled_image(&settings.grid, 1e-20f, 2e-20f);
    for (size_t voxel = 0; voxel < voxels / 3; voxel++)
        start[voxel] = 1;
    reference_problem problem = {&settings, &map, sensitivity, random_events(&settings.grid, 600),
                                 600,       1};
    double *expected = widened(start, voxels);
    reference_step(&problem, 0, expected);

    engine *solver = make_engine(&settings);
    EXPECT_DONE(engine_set_mu_maps(solver, &map, 1) &&
                engine_compute_sensitivity(solver, &scanner, UINT64_MAX, NULL) &&
                engine_set_image(solver, start));
    expect_close(reconstruct(solver, &problem, 1), expected, voxels);
}
