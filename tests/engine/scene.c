#include "engine/scene.h"

#include <math.h>
#include <stdio.h>

engine_settings settings_of_form(engine_grid grid, int form)
{
    return (engine_settings){.grid = grid,
                             .projector = form & 1 ? ENGINE_SIDDON : ENGINE_JOSEPH,
                             .tof_fwhm = form & 2 ? 5 * grid.voxel[0] : 0};
}

static void destroy_engine(void *solver)
{
    engine_destroy(solver);
}

engine *make_engine(const engine_settings *settings)
{
    engine *solver = NULL;
    EXPECT_DONE(engine_create(test_context(), settings, &solver));
    test_defer(destroy_engine, solver);
    return solver;
}

double random_between(double low, double high)
{
    return low + (high - low) * ldexp((double)(random_bits() >> 11), -53);
}

float *filled_image(const engine_grid *grid, float low, float high)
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

engine_event *random_events(const engine_grid *grid, size_t count)
{
    engine_event *events = test_allocate(count, sizeof *events);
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

typedef struct {
    const engine_event *events;
    uint64_t first, end;
} share;

static bool read_share(void *state, uint64_t index, uint64_t stride, size_t count,
                       engine_event *events)
{
    const share *own = state;
    EXPECT(index >= own->first && index + (count - 1) * stride < own->end,
           "read outside the rank's share");
    for (size_t i = 0; i < count; i++)
        events[i] = own->events[index + i * stride];
    return true;
}

static uint64_t share_start(size_t count, int rank)
{
    int cut = rank == 2 && test_ranks() > 2 ? 1 : rank;
    return count * (uint64_t)(cut * cut) / (uint64_t)(test_ranks() * test_ranks());
}

engine_source share_events(const engine_event *events, size_t count)
{
    share *own = test_allocate(1, sizeof *own);
    *own = (share){events, share_start(count, test_rank()), share_start(count, test_rank() + 1)};
    return (engine_source){own->first, own->end - own->first, read_share, own};
}

float *reconstruct(engine *solver, const reference_problem *problem, int iterations)
{
    engine_source source = share_events(problem->events, problem->event_count);
    EXPECT_DONE(engine_set_events(solver, &source, problem->subsets));
    for (uint32_t step = 0; step < (uint32_t)iterations * problem->subsets; step++)
        EXPECT_DONE(engine_step(solver, step % problem->subsets));
    float *image = test_allocate(reference_voxels(&problem->settings->grid), sizeof *image);
    EXPECT_DONE(engine_get_image(solver, 0, image));
    return image;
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
    float *sensitivity = test_allocate(voxels, sizeof *sensitivity);
    for (size_t voxel = 0; voxel < voxels; voxel++)
        sensitivity[voxel] = (float)problem->sensitivity[voxel];
    engine *solver = make_engine(problem->settings);
    if (problem->map)
        EXPECT_DONE(engine_set_mu_maps(solver, problem->map, 1));
    EXPECT_DONE(engine_set_sensitivity(solver, sensitivity));
    float *image = reconstruct(solver, problem, iterations);

    double *expected = test_allocate(voxels, sizeof *expected);
    reference_reconstruct(problem, iterations, expected);
    expect_close(image, expected, voxels);
    return image;
}
