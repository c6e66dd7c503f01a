/* What to draw. */
#ifndef MANDELBROT_SCENE_H
#define MANDELBROT_SCENE_H

#include <stdbool.h>
#include <stdint.h>

/* Every rank holds the whole picture, which then takes 10 GB. */
enum { SCENE_MAX_SIDE = 50000 };

/* With these, and at zoom 1, the picture shows the whole set. */
enum { SCENE_ITERATIONS = 1000 };
#define SCENE_CENTER (-0.7)

typedef struct {
    uint32_t width, height, iterations;
    double left, top, step; /* the centre of the first pixel, and the distance to the next */
    bool double_precision;
} scene;

/* At zoom 1 the picture is 3.2 wide. */
static inline scene scene_around(double x, double y, double zoom, uint32_t width, uint32_t height)
{
    double step = 3.2 / zoom / width;
    double left = x - step * (width - 1) / 2, top = y + step * (height - 1) / 2;
    scene view = {width, height, SCENE_ITERATIONS, left, top, step, false};
    return view;
}

#endif
