/* Queues one kernel. Arguments are given in order; a failure to set one shows in launch_run. */
#ifndef DEVICE_LAUNCH_H
#define DEVICE_LAUNCH_H

#include "device/buffer.h"

typedef struct {
    device *on;
    cl_kernel kernel;
    const char *label; /* for messages and the timeline */
    cl_uint next;      /* the index of the next argument */
    cl_int code;       /* of the first argument that could not be set */
} launch;

/* A NULL value gives a __local pointer of that size. */
static inline void launch_value(launch *to, const void *value, size_t size)
{
    if (to->code == CL_SUCCESS)
        to->code = clSetKernelArg(to->kernel, to->next++, size, value);
}

static inline void launch_ulong(launch *to, uint64_t value)
{
    launch_value(to, &value, sizeof value);
}

static inline void launch_uint(launch *to, uint64_t value)
{
    launch_value(to, &(cl_uint){(cl_uint)value}, sizeof(cl_uint));
}

static inline void launch_buffer(launch *to, buffer given)
{
    launch_value(to, &given.memory, sizeof(cl_mem));
}

/* Elements in a buffer. A kernel takes them as a pointer and a ulong offset. */
typedef struct {
    buffer in;
    uint64_t offset; /* in elements */
} place;

static inline void launch_place(launch *to, place given)
{
    launch_buffer(to, given.in);
    launch_ulong(to, given.offset);
}

/* What must stand before the source of every kernel for this device; often nothing. */
void launch_write_prefix(const device *on, text *source);

/* A range that is too large for the device's driver runs in pieces, which kernels cannot tell. */
skl_status launch_run_range(launch *ready, int dims, const size_t *global, const size_t *group);

/* In one dimension. No groups is no work. */
skl_status launch_run(launch *ready, uint64_t groups, size_t group_size);

#endif
