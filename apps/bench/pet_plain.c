/* The host side of pet_plain.cl, on sorted events and with its best work-group size. */
#include "pet.h"

#include "bench/pet_plain.cl.h"
#include "opencl.h"

#include <string.h>

typedef struct {
    const pet_scan *scan;
    skl_cl_device device;
    cl_kernel project, update;
    cl_mem from, to, image, errors;
    size_t group;
    uint64_t subsets; /* that a run takes */
} plain;

static bool fill(const plain *self, cl_mem buffer, float value)
{
    return BENCH_CL_OK(clEnqueueFillBuffer(self->device.queue, buffer, &value, sizeof value, 0,
                                           pet_voxels(self->scan) * sizeof value, 0, NULL, NULL));
}

static bool restart(void *state)
{
    const plain *self = state;
    return fill(self, self->image, 1) && fill(self, self->errors, 0) &&
           BENCH_CL_OK(clFinish(self->device.queue));
}

static bool run(void *state)
{
    const plain *self = state;
    const pet_scan *scan = self->scan;
    cl_int3 size = {0};
    cl_float3 origin = {0}, voxel = {0};
    memcpy(size.s, scan->size, sizeof scan->size);
    memcpy(origin.s, scan->origin, sizeof scan->origin);
    memcpy(voxel.s, scan->voxel, sizeof scan->voxel);
    for (uint64_t subset = 0; subset < self->subsets; subset++) {
        cl_uint first = (cl_uint)pet_subset_start(scan, subset);
        cl_uint end = (cl_uint)pet_subset_start(scan, subset + 1);
        const bench_cl_argument arguments[] = {
            {sizeof(cl_mem), &self->from},  {sizeof(cl_mem), &self->to},
            {sizeof first, &first},         {sizeof end, &end},
            {sizeof size, &size},           {sizeof origin, &origin},
            {sizeof voxel, &voxel},         {sizeof(cl_mem), &self->image},
            {sizeof(cl_mem), &self->errors}};
        if (!bench_cl_arguments(self->project, sizeof arguments / sizeof *arguments, arguments) ||
            !bench_cl_launch(&self->device, self->project, end - first, self->group) ||
            !bench_cl_launch(&self->device, self->update, pet_voxels(scan), 256))
            return false;
    }
    return BENCH_CL_OK(clFinish(self->device.queue));
}

static bool upload(const plain *self, const float *points, cl_mem *buffer)
{
    size_t bytes = self->scan->count * sizeof(float[3]);
    return bench_cl_buffer(&self->device, bytes, buffer) &&
           BENCH_CL_OK(clEnqueueWriteBuffer(self->device.queue, *buffer, CL_TRUE, 0, bytes, points,
                                            0, NULL, NULL));
}

static bool set_up(plain *self)
{
    const pet_scan *scan = self->scan;
    const char *sources[] = {bench_on_nvidia(scan->context) ? "#define NATIVE_ATOMICS 1\n"
                                                            : "#define NATIVE_ATOMICS 0\n",
                             pet_plain_cl, NULL};
    cl_program program;
    cl_uint voxels = (cl_uint)pet_voxels(scan);
    cl_float subsets = (cl_float)scan->subsets;
    if (!bench_ok(skl_cl_get_device(scan->context, 0, &self->device)) ||
        !bench_cl_program(&self->device, sources, &program) ||
        !bench_cl_kernel(program, "project", &self->project) ||
        !bench_cl_kernel(program, "update", &self->update) ||
        !upload(self, scan->sorted.from, &self->from) ||
        !upload(self, scan->sorted.to, &self->to) ||
        !bench_cl_buffer(&self->device, voxels * sizeof(float), &self->image) ||
        !bench_cl_buffer(&self->device, voxels * sizeof(float), &self->errors))
        return false;
    const bench_cl_argument arguments[] = {{sizeof(cl_mem), &self->image},
                                           {sizeof(cl_mem), &self->errors},
                                           {sizeof voxels, &voxels},
                                           {sizeof subsets, &subsets}};
    return bench_cl_arguments(self->update, sizeof arguments / sizeof *arguments, arguments);
}

bool pet_plain(const pet_scan *scan, float *first_image, bench_side *side)
{
    plain *self = bench_allocate(sizeof *self);
    if (!self)
        return false;
    *self = (plain){.scan = scan, .subsets = 1};
    *side = (bench_side){"opencl", run, restart, self};
    if (!set_up(self))
        return false;

    double min_seconds = INFINITY, seconds;
    size_t best = 0, largest = bench_on_gpu(scan->context) ? 512 : 32;
    for (self->group = 32; self->group <= largest; self->group *= 2) {
        if (!bench_best_seconds(side, &seconds))
            return false;
        best = seconds < min_seconds ? self->group : best;
        min_seconds = fmin(min_seconds, seconds);
    }
    self->group = best;
    self->subsets = scan->subsets;
    return BENCH_CL_OK(clEnqueueReadBuffer(self->device.queue, self->image, CL_TRUE, 0,
                                           pet_voxels(scan) * sizeof *first_image, first_image, 0,
                                           NULL, NULL));
}
