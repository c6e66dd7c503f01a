/* Every kernel once, on little enough data for a simulator. */
#include "pet/scene.h"

TEST_EACH(every_kernel_runs, 2)
{
    reference_settings settings =
        settings_of_form((skl_pet_grid){{5, 4, 3}, {2, 2, 2}, {0}}, 3 * row);
    settings.psf_fwhm = row;
    settings.fov_radius = 4.5;
    size_t voxels = reference_voxels(&settings.grid);
    float crystals[24][3];
    for (size_t i = 0; i < COUNT_OF(crystals); i++)
        for (int axis = 0; axis < 3; axis++)
            crystals[i][axis] = (float)random_between(-9, 9);
    skl_pet_scanner scanner = {.crystals = (const float(*)[3])crystals, .crystal_count = 24};
    reference_mu_map map = {{5, 4, 3},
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

    solver *osem = make_solver(&problem);
    EXPECT_OK(
        skl_pet_sensitivity(osem->model, &scanner, UINT64_MAX, NULL, osem->sensitivity, NULL));
    EXPECT_OK(skl_pet_image_mask(osem->model, osem->sensitivity, settings.fov_radius));
    EXPECT_OK(skl_pet_image_write(osem->model, start, osem->image));
    expect_close(reconstruct(osem, &problem, 1), expected, voxels);
}

/* One value is heavy, and the last device has more slots than lines. */
TEST(the_projectors_own_kernels_run)
{
    enum { COUNT = 1500 };
    reference_settings settings = {.grid = {{5, 4, 3}, {2, 2, 2}, {0}}};
    size_t voxels = reference_voxels(&settings.grid);
    skl_pet_event *events = random_events(&settings.grid, COUNT);
    events[0] = (skl_pet_event){{-9, 0.5f, 0}, {9, 0, 0.5f}, 0, 1, 0};
    float values[COUNT];
    double *expected = test_allocate(voxels, sizeof *expected), sums[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = i ? (float)random_between(-1, 1) : -10000;
        reference_back_project(&settings, &events[i], values[i], expected);
    }
    for (size_t i = 0; i < COUNT; i++)
        sums[i] = reference_project(&settings, &events[i], expected);

    skl_pet_model *model = make_model(&settings, NULL);
    skl_pet_projector *projector =
        make_projector(model, make_vector(LINE, COUNT, EVEN, lines_of(events, COUNT)));
    skl_vector *on_lines = make_vector(FLOAT, COUNT, EVEN, values),
               *image = make_image(model, NULL);
    EXPECT_OK(skl_pet_back(projector, on_lines, image));
    EXPECT_OK(skl_pet_forward(projector, image, on_lines));
    expect_close(contents(on_lines, FLOAT), sums, COUNT);
}
