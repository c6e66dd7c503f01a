/* The projector between vectors: back projection, its adjointness, and every kind of vector. */
#include "pet/scene.h"

#include <math.h>

typedef struct {
    reference_settings settings;
    size_t voxels, count;
    skl_pet_event *events;
    skl_pet_model *model;
    skl_pet_projector *projector;
} scene;

static scene make_scene(reference_settings settings, size_t count, layout where)
{
    scene made = {settings,
                  reference_voxels(&settings.grid),
                  count,
                  random_events(&settings.grid, count),
                  make_model(&settings, NULL),
                  NULL};
    made.projector =
        make_projector(made.model, make_vector(LINE, count, where, lines_of(made.events, count)));
    return made;
}

static float *random_values(size_t count, double low, double high)
{
    float *values = test_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_between(low, high);
    return values;
}

static float *back_project(const scene *given, const float *values)
{
    skl_vector *image = make_image(given->model, filled_image(&given->settings.grid, 7, 7));
    EXPECT_OK(
        skl_pet_back(given->projector, make_vector(FLOAT, given->count, EVEN, values), image));
    return image_values(given->model, image);
}

static double *reference_back(const scene *given, const float *values)
{
    double *image = test_allocate(given->voxels, sizeof *image);
    for (size_t i = 0; i < given->count; i++)
        reference_back_project(&given->settings, &given->events[i], values[i], image);
    reference_blur(&given->settings.grid, given->settings.psf_fwhm, image);
    return image;
}

static double dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* <A x, y> = <x, A' y>. Both have a mean of a fifth of their range, so that the products do not
 * cancel to nothing. The last row has a PSF. */
TEST_EACH(back_projection_is_the_adjoint_for_any_sign, FORMS + 1)
{
    reference_settings settings = settings_of_form((skl_pet_grid)ODD_GRID, row % FORMS);
    settings.psf_fwhm = row == FORMS ? 4 : 0;
    scene given = make_scene(settings, 20011, RAGGED);
    float *x = filled_image(&settings.grid, -3, 7), *y = random_values(given.count, -0.7, 0.3);
    skl_vector *sums = make_vector(FLOAT, given.count, EVEN, NULL);
    EXPECT_OK(skl_pet_forward(given.projector, make_image(given.model, x), sums));
    float *back = back_project(&given, y);

    expect_close(back, reference_back(&given, y), given.voxels);
    double left = dot(contents(sums, FLOAT), y, given.count), right = dot(x, back, given.voxels);
    EXPECT(fabs(left / right - 1) < 1e-5, "%.9g, and %.9g through the adjoint", left, right);
}

TEST_EACH(values_of_any_scale_keep_their_digits, 3)
{
    scene given = make_scene((reference_settings){.grid = ODD_GRID}, 5000, EVEN);
    double scale = (double[]){1e-34, 1, 1e35}[row];
    float *values = random_values(given.count, -scale, scale);
    expect_close(back_project(&given, values), reference_back(&given, values), given.voxels);
}

/* Lines that are alike and far above the mean overflow a tile's cells, upwards or downwards. */
TEST_EACH(many_large_values_on_one_line_are_carried, 2)
{
    enum { COUNT = 12000, ALIKE = 24 };
    scene given = make_scene((reference_settings){.grid = ODD_GRID}, COUNT, EVEN);
    float *values = random_values(COUNT, -1, 1);
    for (size_t i = 0; i < ALIKE; i++) {
        given.events[i] = (skl_pet_event){{-40, -2.1f, 3.1f}, {40, -1.9f, 2.9f}, 0, 1, 0};
        values[i] = row ? -1000 : 1000;
    }
    given.projector =
        make_projector(given.model, make_vector(LINE, COUNT, EVEN, lines_of(given.events, COUNT)));
    expect_close(back_project(&given, values), reference_back(&given, values), given.voxels);
}

/* A ratio through an empty region can be any number of times the others. */
TEST_EACH(a_huge_value_spoils_no_voxel_that_its_line_misses, 3)
{
    scene given = make_scene((reference_settings){.grid = ODD_GRID}, 5000, RAGGED);
    float *values = random_values(given.count, 0.5, 1), *alone = random_values(given.count, 0, 0);
    for (size_t i = 1; i < 3; i++)
        alone[i] = values[i] = powf((float[]){1e4f, -1e7f, 1e15f}[row], (float)i);
    float *found = back_project(&given, values);
    double *expected = reference_back(&given, values), *touched = reference_back(&given, alone);
    expect_close(found, expected, given.voxels);
    for (size_t voxel = 0; voxel < given.voxels; voxel++)
        if (touched[voxel] != 0)
            expected[voxel] = found[voxel] = 0;
    expect_close(found, expected, given.voxels);
}

TEST(zeros_and_no_lines_give_zeros)
{
    reference_settings settings = {.grid = ODD_GRID};
    float *zeros = filled_image(&settings.grid, 0, 0);
    for (size_t count = 0; count < 4; count += 3) {
        scene given = make_scene(settings, count, EVEN);
        EXPECT_SAME(back_project(&given, zeros), zeros, given.voxels, FLOAT);
        skl_vector *sums = make_vector(FLOAT, count, EVEN, random_values(count, 1, 2));
        EXPECT_OK(skl_pet_forward(given.projector, make_image(given.model, NULL), sums));
        EXPECT_CONTENTS(sums, zeros, FLOAT);
    }
}

TEST(no_layout_of_any_vector_changes_a_bit)
{
    enum { COUNT = 9001 };
    reference_settings settings = {.grid = ODD_GRID};
    scene given = make_scene(settings, COUNT, EVEN);
    float *values = random_values(COUNT, -1, 1);
    skl_vector *image = make_image(given.model, NULL),
               *sums = make_vector(FLOAT, COUNT, EVEN, NULL);
    EXPECT_OK(skl_pet_back(given.projector, make_vector(FLOAT, COUNT, EVEN, values), image));
    EXPECT_OK(skl_pet_forward(given.projector, image, sums));
    float *back = contents(image, FLOAT), *forward = contents(sums, FLOAT);

    for (layout where = 0; where < LAYOUTS; where++) {
        test_note("layout %d", where);
        skl_pet_projector *projector = make_projector(
            given.model, make_vector(LINE, COUNT, where, lines_of(given.events, COUNT)));
        image = make_vector(FLOAT, given.voxels, (where + 1) % LAYOUTS, NULL);
        sums = make_vector(FLOAT, COUNT, (where + 2) % LAYOUTS, values);
        EXPECT_OK(skl_pet_back(projector, sums, image));
        EXPECT_CONTENTS(image, back, FLOAT);
        EXPECT_OK(skl_pet_forward(projector, image, sums));
        EXPECT_CONTENTS(sums, forward, FLOAT);
    }

    image = make_wrapped(FLOAT, given.voxels, filled_image(&settings.grid, 0, 0));
    sums = make_wrapped(FLOAT, COUNT, values);
    skl_function *same = make_function("float same(float x) { return x; }");
    EXPECT_OK(skl_pet_back(given.projector, make_map_view(same, sums, NULL), image));
    EXPECT_CONTENTS(image, back, FLOAT);
    EXPECT_OK(skl_pet_forward(given.projector, make_map_view(same, image, NULL), sums));
    EXPECT_CONTENTS(sums, forward, FLOAT);
}

TEST(an_image_has_z_fastest_and_its_array_has_x_fastest)
{
    reference_settings settings = {.grid = {{2, 3, 4}, {1, 1, 1}, {0}}};
    float in_file[4][3][2], in_vector[2][3][4];
    for (int voxel = 0; voxel < 24; voxel++) {
        int x = voxel % 2, y = voxel / 2 % 3, z = voxel / 6;
        in_file[z][y][x] = in_vector[x][y][z] = (float)(100 * x + 10 * y + z);
    }
    skl_pet_model *model = make_model(&settings, NULL);
    skl_vector *image = make_image(model, &in_file[0][0][0]);
    EXPECT_CONTENTS(image, in_vector, FLOAT);
    EXPECT_SAME(image_values(model, image), in_file, 24, FLOAT);
}

/* Half of the ranks work on their own, while the others wait elsewhere. */
TEST(a_projector_outlives_its_model_on_a_communicator_of_its_own)
{
    MPI_Comm half;
    EXPECT(MPI_Comm_split(MPI_COMM_WORLD, test_rank() % 2, 0, &half) == MPI_SUCCESS, "no split");
    if (test_rank() % 2 == 0) {
        skl_context *context = NULL;
        skl_pet_model *model = NULL;
        skl_pet_projector *projector = NULL;
        skl_vector *lines = NULL, *image = NULL, *sums = NULL;
        float sum = 0;
        EXPECT_OK(skl_init(half, "errors=return", &context));
        EXPECT_OK(skl_pet_model_create(
            context, &(skl_pet_settings){.grid = {{4, 4, 4}, {1, 1, 1}, {0}}}, &model));
        EXPECT_OK(skl_pet_image_create(model, &image));
        EXPECT_OK(skl_vector_fill(image, &(float){-2}, sizeof(float)));
        EXPECT_OK(skl_vector_create(context, "skl_pet_line", 1, &lines));
        EXPECT_OK(skl_vector_write(lines, 0, 1, &(skl_pet_line){{-9, 0, 0}, {9, 0, 0}, 0}));
        EXPECT_OK(skl_vector_create_like(lines, "float", &sums));
        EXPECT_OK(skl_pet_projector_create(model, lines, &projector));
        EXPECT_OK(skl_pet_model_destroy(model));
        EXPECT_OK(skl_vector_destroy(lines));
        EXPECT_OK(skl_pet_forward(projector, image, sums));
        EXPECT_OK(skl_vector_read(sums, 0, 1, &sum));
        EXPECT(sum == -8, "4 mm of -2 make %g", sum);
        EXPECT_OK(skl_pet_projector_destroy(projector));
        EXPECT_OK(skl_finalize(context));
    }
    EXPECT(MPI_Comm_free(&half) == MPI_SUCCESS, "not freed");
}
