#include "pet/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

reference_settings settings_of_form(skl_pet_grid grid, int form)
{
    return (reference_settings){.grid = grid,
                                .method = form & 1 ? SKL_PET_SIDDON : SKL_PET_JOSEPH,
                                .tof_fwhm = form & 2 ? 5 * grid.voxel[0] : 0};
}

static void destroy_model(void *model)
{
    EXPECT_OK(skl_pet_model_destroy(model));
}

skl_pet_mu_map library_map(const reference_mu_map *map)
{
    skl_pet_mu_map same = {.values = map->values};
    memcpy(same.size, map->size, sizeof same.size);
    memcpy(same.affine, map->affine, sizeof same.affine);
    return same;
}

skl_pet_model *make_model(const reference_settings *settings, const reference_mu_map *map)
{
    skl_pet_settings same = {settings->grid, settings->method, settings->tof_fwhm,
                             settings->psf_fwhm};
    skl_pet_model *model = NULL;
    EXPECT_OK(skl_pet_model_create(test_context(), &same, &model));
    test_defer(destroy_model, model);
    if (map) {
        skl_pet_mu_map attenuation = library_map(map);
        EXPECT_OK(skl_pet_model_set_mu_maps(model, &attenuation, 1));
    }
    return model;
}

skl_vector *make_image(skl_pet_model *model, const float *values)
{
    skl_vector *image = NULL;
    EXPECT_OK(skl_pet_image_create(model, &image));
    if (values)
        EXPECT_OK(skl_pet_image_write(model, values, image));
    return adopt(image);
}

float *image_values(skl_pet_model *model, skl_vector *image)
{
    float *values = test_allocate(skl_vector_length(image), sizeof *values);
    EXPECT_OK(skl_pet_image_read(model, image, values));
    return values;
}

skl_pet_line *lines_of(const skl_pet_event *events, size_t count)
{
    skl_pet_line *lines = test_allocate(count, sizeof *lines);
    for (size_t i = 0; i < count; i++) {
        memcpy(lines[i].from, events[i].from, sizeof lines[i].from);
        memcpy(lines[i].to, events[i].to, sizeof lines[i].to);
        lines[i].tof = events[i].tof;
    }
    return lines;
}

static void destroy_projector(void *projector)
{
    EXPECT_OK(skl_pet_projector_destroy(projector));
}

skl_pet_projector *make_projector(skl_pet_model *model, skl_vector *lines)
{
    skl_pet_projector *projector = NULL;
    EXPECT_OK(skl_pet_projector_create(model, lines, &projector));
    test_defer(destroy_projector, projector);
    return projector;
}

double random_between(double low, double high)
{
    return low + (high - low) * ldexp((double)(random_bits() >> 11), -53);
}

float *filled_image(const skl_pet_grid *grid, float low, float high)
{
    float *image = test_allocate(reference_voxels(grid), sizeof *image);
    for (size_t voxel = 0; voxel < reference_voxels(grid); voxel++)
        image[voxel] = (float)random_between(low, high);
    return image;
}

double *widened(const float *values, size_t count)
{
    double *wide = test_allocate(count, sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

skl_pet_event *random_events(const skl_pet_grid *grid, size_t count)
{
    skl_pet_event *events = test_allocate(count, sizeof *events);
    for (size_t i = 0; i < count; i++) {
        double before = i % 3 ? 2 : random_between(0, 1), after = i % 6 ? 2 : 0.3;
        for (int axis = 0; axis < 3; axis++) {
            double side = (grid->size[axis] + 2) * grid->voxel[axis];
            double point = grid->center[axis] + side * random_between(-0.5, 0.5);
            double direction = side * random_between(-1, 1);
            events[i].from[axis] = (float)(point - before * direction);
            events[i].to[axis] = (float)(point + after * direction);
        }
        events[i].tof = (float)(grid->voxel[0] * random_between(-4, 4));
        events[i].multiplicative = 1;
    }
    return events;
}

solver *make_solver(const reference_problem *problem)
{
    size_t voxels = reference_voxels(&problem->settings->grid);
    float *sensitivity = test_allocate(voxels, sizeof *sensitivity);
    for (size_t voxel = 0; voxel < voxels; voxel++)
        sensitivity[voxel] = problem->sensitivity ? (float)problem->sensitivity[voxel] : 1;
    solver *self = test_allocate(1, sizeof *self);
    self->model = make_model(problem->settings, problem->map);
    self->sensitivity = make_image(self->model, sensitivity);
    self->image = make_image(self->model, NULL);
    self->settings.events_hold_attenuation = problem->map && problem->map->sensitivity_only;
    EXPECT_OK(skl_pet_osem_start(make_osem(self->model, NULL), self->sensitivity, 1, self->image));
    return self;
}

static void destroy_osem(void *osem)
{
    EXPECT_OK(skl_pet_osem_destroy(osem));
}

skl_pet_osem *make_osem(skl_pet_model *model, const skl_pet_osem_settings *settings)
{
    skl_pet_osem *osem = NULL;
    EXPECT_OK(skl_pet_osem_create(model, settings, &osem));
    test_defer(destroy_osem, osem);
    return osem;
}

skl_status add_in_chunks(void *problem, skl_pet_osem *osem)
{
    const reference_problem *given = problem;
    static const struct {
        size_t percent;
        layout where;
    } chunks[] = {{1, EVEN},    {1, EVEN},  {20, LAST_RANK}, {37, COPIED},
                  {58, RAGGED}, {79, EVEN}, {100, RAGGED}};
    size_t first = 0;
    for (size_t i = 0; i < COUNT_OF(chunks); i++) {
        size_t end = given->event_count * chunks[i].percent / 100, mark = test_mark();
        EXPECT_OK(skl_pet_osem_add_events(
            osem, make_vector(EVENT, end - first, chunks[i].where, given->events + first)));
        test_unwind(mark);
        first = end;
    }
    return SKL_OK;
}

float *reconstruct(solver *self, const reference_problem *problem, int iterations)
{
    self->settings.replay = add_in_chunks;
    self->settings.state = (void *)problem;
    skl_pet_osem *osem = make_osem(self->model, &self->settings);
    EXPECT_OK(add_in_chunks((void *)problem, osem));
    EXPECT_OK(skl_pet_osem_make_subsets(osem, problem->subsets));
    self->has_streamed = skl_pet_osem_is_streaming(osem);
    for (uint32_t step = 0; step < (uint32_t)iterations * problem->subsets; step++)
        EXPECT_OK(
            skl_pet_osem_update(osem, step % problem->subsets, self->sensitivity, self->image));
    return image_values(self->model, self->image);
}

void expect_close(const float *actual, const double *expected, size_t count)
{
    double error = reference_error(actual, expected, count);
    uint64_t digest = 0;
    bool any = false;
    for (size_t byte = 0; byte < count * sizeof *actual; byte++)
        digest = digest * 0x100000001b3 + ((const unsigned char *)actual)[byte];
    for (size_t i = 0; i < count; i++)
        any |= expected[i] != 0;
    if (test_rank() == 0)
        printf("digest %016" PRIx64 ", %.1e from the reference\n", digest, error);
    EXPECT(any, "the reference is all zeros, which proves nothing");
    EXPECT(error < TOLERANCE, "%g from the reference", error);
}

float *expect_like_reference(const reference_problem *problem, int iterations)
{
    size_t voxels = reference_voxels(&problem->settings->grid);
    float *image = reconstruct(make_solver(problem), problem, iterations);
    double *expected = test_allocate(voxels, sizeof *expected);
    reference_reconstruct(problem, iterations, expected);
    expect_close(image, expected, voxels);
    return image;
}
