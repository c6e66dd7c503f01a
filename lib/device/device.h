/* One OpenCL device, with a context of its own and one in-order queue. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "base/monitor.h"
#include "base/options.h"
#include "device/discovery.h"
#include "device/failure.h"

typedef enum {
    LIMIT_LOCAL_MEMORY,
    LIMIT_WORK_GROUP,
    LIMIT_ALLOCATION,
    LIMIT_GLOBAL_MEMORY,
    LIMIT_COMPUTE_UNITS,
    LIMIT_COUNT
} limit_id;

typedef struct device {
    device_candidate identity;
    int index; /* within the rank */
    char label[DEVICE_TEXT + 64];
    uint64_t limits[LIMIT_COUNT];

    bool gpu_shapes; /* kernels are shaped for many work-items, not as loops */
    bool ptx;        /* inline PTX works, and warps have 32 lanes */
    bool look_back;  /* a work-group may wait for one that started before it */

    bool has_large_cache; /* of tens of megabytes, which NVIDIA's driver does not report */
    bool splits_launches; /* the driver may refuse 2^32 work-items or more in one launch */

    /* These bound the queue: see device_count_command. */
    unsigned commands_since_mark;
    cl_event backlog_mark;

    cl_context context;
    cl_command_queue queue;
    monitor *monitor;
    struct buffer_pool *pool;
    struct program_table *programs;
    struct staging *staging;
    struct timed_commands *timed;
} device;

/* Call device_close after a failure too. */
skl_status device_open(const device_candidate *identity, int index, const options *settings,
                       monitor *watched, device *opened);
void device_close(device *on);

/* "cpu", "gpu" or "portable". */
const char *device_tuning(const device *on);

skl_status device_flush(device *on);
skl_status device_finish(device *on);

/* Call it after queueing a command. A queued command takes host memory, so this waits when the
 * host is thousands of commands ahead of the device. */
skl_status device_count_command(device *on);

/* Finishes and reports nothing, before memory that the queue may be using is given up. */
void device_drain(device *on);

/* A mark stands for everything queued before it. Setting replaces an earlier mark, and waiting
 * clears it; waiting for no mark does nothing. */
skl_status device_mark(device *on, cl_event *mark);
skl_status device_await(device *on, cl_event *mark);

#endif
