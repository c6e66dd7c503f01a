/* Mistakes and failures: each gets a status and a message on every rank, and harms nothing. */
#include "pet/scene.h"

#include <math.h>

static const reference_settings odd = {.grid = ODD_GRID};

TEST(impossible_settings_are_refused)
{
    static const struct {
        skl_pet_settings settings;
        const char *words;
    } cases[] = {
        {{.grid = {{4, 4, 4000000000}, {1, 1, 1}, {0}}}, "the limits"},
        {{.grid = {{2000, 2000, 2000}, {1, 1, 1}, {0}}}, "the limits"},
        {{.grid = {{4, 0, 4}, {1, 1, 1}, {0}}}, "the limits"},
        {{.grid = {{4, 4, 4}, {1, 0, 1}, {0}}}, "no volume"},
        {{.grid = {{4, 4, 4}, {1, -1, 1}, {0}}}, "no volume"},
        {{.grid = {{4, 4, 4}, {1, 1, 1}, {NAN}}}, "no finite place"},
        {{.grid = ODD_GRID, .method = (skl_pet_method)2}, "the method is 2"},
        {{.grid = ODD_GRID, .tof_fwhm = -1}, "tof_fwhm is -1"},
        {{.grid = ODD_GRID, .psf_fwhm = NAN}, "psf_fwhm is nan"},
        {{.grid = ODD_GRID, .psf_fwhm = 1e9}, "too wide"},
    };
    skl_pet_model *model = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_ERROR(SKL_ERR_ARGUMENT,
                     skl_pet_model_create(test_context(), &cases[i].settings, &model),
                     cases[i].words);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_model_create(test_context(), NULL, &model),
                 "skl_pet_model_create: settings is NULL");
    EXPECT(!model, "a failed call set its output");
}

TEST(a_bad_mu_map_or_scanner_is_refused)
{
    skl_pet_model *model = make_model(&odd, NULL);
    skl_pet_mu_map map = {{2, 1, 1}, {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, (float[]){0, NAN}};
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_model_set_mu_maps(model, &map, 1), "in voxel 1");
    map.affine[2][2] = 0;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_model_set_mu_maps(model, &map, 1), "no volume");

    skl_vector *image = make_image(model, NULL);
    float crystals[4][3] = {{-30, 0, 0}, {30, 0, 0}, {-30, 0, 4}, {30, 0, 4}};
    skl_pet_scanner scanner = {(const float(*)[3])crystals,
                               4,
                               2,
                               (const uint32_t[][2]){{0, 1}},
                               (const uint32_t[][2]){{0, 2}},
                               1,
                               1,
                               0,
                               0,
                               NULL};
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_sensitivity(model, &scanner, 1, NULL, image, NULL),
                 "ring pair 0 is (0, 2), but the scanner has 2");
    scanner.ring_size = 0;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_sensitivity(model, &scanner, 0, NULL, image, NULL),
                 "not 0");
    crystals[3][1] = INFINITY;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_sensitivity(model, &scanner, 1, NULL, image, NULL),
                 "crystal 3");
}

TEST(a_projector_refuses_wrong_vectors_and_values)
{
    skl_pet_model *model = make_model(&odd, NULL);
    skl_vector *image = make_image(model, NULL), *values = make_vector(FLOAT, 3, EVEN, NULL);
    skl_pet_projector *projector = NULL;
    EXPECT_ERROR(SKL_ERR_TYPE, skl_pet_projector_create(model, values, &projector),
                 "has elements of float, and must have skl_pet_line");
    projector =
        make_projector(model, make_vector(LINE, 3, EVEN, lines_of(random_events(&odd.grid, 3), 3)));
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_forward(projector, values, values), "1287 voxels");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_forward(projector, image, image), "3 lines");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_back(projector, values, NULL), "the image is NULL");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_pet_back(projector, make_vector(INT, 3, EVEN, NULL), image),
                 "must have float");
    for (int kind = 0; kind < 2; kind++) {
        EXPECT_OK(skl_vector_write(values, 2, 1, &(float){kind ? NAN : -INFINITY}));
        EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_back(projector, values, image), "NaN or infinite");
    }
}

TEST(a_list_of_events_is_filled_and_then_used)
{
    reference_problem problem = {&odd, NULL, NULL, random_events(&odd.grid, 10), 10, 2};
    solver *parts = make_solver(&problem);
    skl_vector *sensitivity = parts->sensitivity, *image = parts->image;
    skl_pet_osem *osem = make_osem(parts->model, NULL);
    skl_vector *events = make_vector(EVENT, 10, EVEN, problem.events);
    EXPECT_ERROR(SKL_ERR_TYPE, skl_pet_osem_add_events(osem, image), "must have skl_pet_event");
    EXPECT_OK(skl_pet_osem_add_events(osem, events));
    EXPECT_ERROR(SKL_ERR_STATE, skl_pet_osem_update(osem, 0, sensitivity, image), "make_subsets");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_osem_make_subsets(osem, 11), "10 events cannot make 11");
    EXPECT_OK(skl_pet_osem_make_subsets(osem, 2));
    EXPECT_ERROR(SKL_ERR_STATE, skl_pet_osem_add_events(osem, events), "made already");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_osem_update(osem, 2, sensitivity, image), "no subset 2");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_osem_update(osem, 0, image, image), "the same vector");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_osem_start(osem, sensitivity, 0, image), "level is 0");
    const float bad[] = {-1, NAN, INFINITY};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        EXPECT_OK(skl_vector_write(image, 1000, 1, &bad[i]));
        EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_osem_update(osem, 0, sensitivity, image),
                     "negative, infinite or NaN");
    }

    osem = make_osem(parts->model, &(skl_pet_osem_settings){.event_memory = 1});
    EXPECT_ERROR(SKL_ERR_MEMORY, skl_pet_osem_add_events(osem, events), "replay");
}

typedef struct {
    reference_problem problem;
    bool fails;
} flaky_disk;

static skl_status replay_from(void *state, skl_pet_osem *osem)
{
    flaky_disk *disk = state;
    EXPECT_OK(add_in_chunks(&disk->problem, osem));
    bool fails = disk->fails && test_rank() == test_ranks() - 1;
    return skl_fail(test_context(), fails ? SKL_ERR_IO : SKL_OK, "the disk went away");
}

TEST(a_failed_replay_reaches_every_rank_and_leaves_the_image)
{
    flaky_disk disk = {{&odd, NULL, NULL, random_events(&odd.grid, 500), 500, 1}, false};
    float *expected = reconstruct(make_solver(&disk.problem), &disk.problem, 1);
    solver *parts = make_solver(&disk.problem);
    skl_pet_osem *osem = make_osem(
        parts->model,
        &(skl_pet_osem_settings){.event_memory = 1, .replay = replay_from, .state = &disk});
    EXPECT_OK(replay_from(&disk, osem));
    EXPECT_OK(skl_pet_osem_make_subsets(osem, 1));

    disk.fails = true;
    EXPECT_ERROR(SKL_ERR_IO, skl_pet_osem_update(osem, 0, parts->sensitivity, parts->image),
                 "the disk went away");
    disk.fails = false;
    disk.problem.event_count--;
    EXPECT_ERROR(SKL_ERR_STATE, skl_pet_osem_update(osem, 0, parts->sensitivity, parts->image),
                 "gave 499 events, but the list has 500");
    disk.problem.event_count++;
    EXPECT_OK(skl_pet_osem_update(osem, 0, parts->sensitivity, parts->image));
    EXPECT_SAME(image_values(parts->model, parts->image), expected, reference_voxels(&odd.grid),
                FLOAT);
}
