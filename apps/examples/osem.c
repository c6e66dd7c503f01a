/* List-mode OSEM as in the SkelCL paper: sequentially (Listing 3) and on all devices (Listing 4).
 */
#include <skelter.h>
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>

SKL_STRUCT(event, { float from[3], to[3]; });

#include "examples/osem_error.cl.h"
#include "examples/osem_path.cl.h"
#include "osem_path.cl"

enum { VOXELS = SIDE * SIDE * SIDE, SUBSETS = 10, EVENTS = 1000 };

/* Stands in for a file: lines in random directions, from random places in voxel (10, 5, 8). */
static const event *read_events(int subset)
{
    static event events[EVENTS];
    const double source[3] = {10, 5, 8};
    unsigned short seed[3] = {1, 2, (unsigned short)subset};
    for (int i = 0; i < EVENTS; i++) {
        for (int axis = 0; axis < 3; axis++) {
            double point = source[axis] + erand48(seed), way = 100 * (erand48(seed) - 0.5);
            events[i].from[axis] = (float)(point - way);
            events[i].to[axis] = (float)(point + way);
        }
    }
    return events;
}

static void reconstruct_sequentially(float *f)
{
    for (int subset = 0; subset < SUBSETS; subset++) {
        const event *events = read_events(subset);
        float c[VOXELS] = {0};
        for (int i = 0; i < EVENTS; i++) {
            float projection = 0;
            for (path walk = start_path(events[i]); next_piece(&walk);)
                projection += f[walk.voxel] * walk.length;
            for (path walk = start_path(events[i]); projection > 0 && next_piece(&walk);)
                c[walk.voxel] += walk.length / projection;
        }
        for (int j = 0; j < VOXELS; j++)
            if (c[j] > 0)
                f[j] *= c[j];
    }
}

static void reconstruct(skl_context *context, float *image)
{
    char source[sizeof osem_path_cl + sizeof osem_error_cl];
    snprintf(source, sizeof source, "%s%s", osem_path_cl, osem_error_cl);
    skl_function *compute_c, *add, *update;
    SKL_DEFINE(context, event);
    skl_function_create(context, source, &compute_c);
    skl_operator_create(context, "float sum(float x, float y) { return x + y; }", "0", &add);
    skl_function_create(context, "float update(float f, float c) { if (c > 0) f *= c; return f; }",
                        &update);

    skl_vector *events, *f, *c;
    skl_vector_create(context, "event", EVENTS, &events);
    skl_vector_create(context, "float", VOXELS, &f);
    skl_vector_create(context, "float", VOXELS, &c);
    skl_vector_write(f, 0, VOXELS, image);

    for (int subset = 0; subset < SUBSETS; subset++) {
        skl_vector_write(events, 0, EVENTS, read_events(subset));
        skl_vector_distribute(f, SKL_COPY);
        skl_vector_fill(c, &(float){0}, sizeof(float));
        skl_vector_accumulate(c, add);
        skl_map(compute_c, events, SKL_ARGS(skl_whole(f), skl_whole(c)), NULL);
        skl_vector_distribute(f, SKL_BLOCK);
        skl_vector_distribute(c, SKL_BLOCK); /* merges the devices' copies */
        skl_zip(update, f, c, NULL, f);
    }
    skl_vector_read(f, 0, VOXELS, image);
}

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    static float image[VOXELS], reference[VOXELS];
    for (int j = 0; j < VOXELS; j++)
        image[j] = reference[j] = 1;
    reconstruct(context, image);
    reconstruct_sequentially(reference);

    int peak = 0;
    float difference = 0;
    for (int j = 0; j < VOXELS; j++) {
        peak = image[j] > image[peak] ? j : peak;
        difference += fabs(image[j] - reference[j]);
    }
    if (skl_rank(context) == 0) {
        printf("voxel (%d, %d, %d) holds %.0f%% of the events\n", peak % SIDE, peak / SIDE % SIDE,
               peak / SIDE / SIDE, 100 * image[peak] / EVENTS);
        printf("%.1f%% lie elsewhere than in the sequential image\n", 100 * difference / EVENTS);
    }
    skl_finalize(context);
}
