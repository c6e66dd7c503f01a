/* Plain OpenCL and CUDA versions of apps/mandelbrot/render.c. They are told their device and use
 * nothing else of Skelter, so that their length is that of a program without it. */
#ifndef BENCH_MANDELBROT_H
#define BENCH_MANDELBROT_H

#include "mandelbrot/scene.h"

#include <skelter_cl.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Skelter's own device. OpenCL's loader may not list it, so a peer could not find it by name. */
typedef struct {
    cl_device_id id;
    const char *name; /* by which CUDA finds it */
} mandelbrot_device;

typedef struct {
    const char *name;
    size_t state_size;

    /* state starts zeroed, and is closed even if opening failed. Single precision only. */
    bool (*open)(void *state, const mandelbrot_device *device, const scene *view);
    bool (*run)(void *state, const size_t *group); /* width and height; waits for the device */
    bool (*fetch)(void *state, uint32_t *image);
    void (*close)(void *state);
} mandelbrot_peer;

extern const mandelbrot_peer opencl_mandelbrot, cuda_mandelbrot;

#ifdef __cplusplus
}
#endif

#endif
