/* What the library keeps for an open device: an OpenCL context of its own, and an in-order queue.
 * Code outside this folder includes device.h, which adds the operations on the queue. */
#ifndef DEVICE_STATE_H
#define DEVICE_STATE_H

#include "base/monitor.h"
#include "device/candidate.h"

typedef enum {
    LIMIT_LOCAL_MEMORY, /* bytes for one work-group */
    LIMIT_WORK_GROUP,   /* work-items in one work-group */
    LIMIT_ALLOCATION,   /* bytes in one buffer */
    LIMIT_GLOBAL_MEMORY,
    LIMIT_COMPUTE_UNITS,
    LIMIT_COUNT
} limit_id;

typedef struct device {
    device_candidate identity;
    int index;                    /* within the rank */
    char label[DEVICE_TEXT + 64]; /* what messages call it */
    uint64_t limits[LIMIT_COUNT];

    /* Which variants of the kernels it gets, from its kind and the option `tuning`. */
    bool gpu_shapes;      /* kernels are shaped for many work-items, not as loops */
    bool ptx;             /* inline PTX works, and warps have 32 lanes */
    bool look_back;       /* a work-group may wait for one that started before it */
    bool has_large_cache; /* of tens of megabytes, which NVIDIA's driver does not report */

    bool splits_launches; /* the driver may refuse 2^32 work-items or more in one launch */

    /* These bound the length of the queue: see device_count_command. */
    unsigned commands_since_mark;
    cl_event backlog_mark;

    cl_context context;
    cl_command_queue queue;
    monitor *monitor;

    /* Each of these is private to one file. */
    struct buffer_pool *pool;       /* buffer.c */
    struct program_table *programs; /* program.c */
    struct staging *staging;        /* staging.c; NULL until it is needed */
    struct timed_commands *timed;   /* timing.c; NULL without a timeline */
} device;

#endif
