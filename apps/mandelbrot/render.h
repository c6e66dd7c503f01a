/* The Mandelbrot set as a map over an index view. All calls are collective. */
#ifndef MANDELBROT_RENDER_H
#define MANDELBROT_RENDER_H

#include "opencl_subset.h"
#include "scene.h"

#include <skelter.h>

#include "tiles.cl"

/* Its objects belong to the context. */
typedef struct {
    scene view;
    tiling order;
    uint64_t length; /* in whole tiles, which may reach past the picture's edges */
    skl_function *pixel;
    skl_vector *indices, *colours;
} renderer;

/* Not collective. */
tiling tiling_of(const scene *view, uint32_t devices);

bool render_open(skl_context *context, const scene *view, renderer *job);

/* Does not wait for the devices. */
bool render_run(const renderer *job);

/* Fills job->length colours on every rank, in the order that locate describes. */
bool render_fetch(const renderer *job, uint32_t *colours);

#endif
