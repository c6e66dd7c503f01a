/* Each queued command gets an OpenCL event, which waits in a ring until the command has ended. Its
 * profiling times then become a span on the device's track. The ring is in the order of the queue,
 * so collecting stops at the first command that has not ended. */
#include "device/timing.h"

#include <stdio.h>
#include <stdlib.h>

#include "device/failure.h"

enum { PENDING_LIMIT = 4096, NAME_CAPACITY = 64 };

typedef struct {
    cl_event event;  /* NULL if the command could not be queued */
    uint64_t queued; /* by the host's clock */
    uint64_t bytes;
    const char *category;
    char name[NAME_CAPACITY];
} timed_command;

struct timed_commands {
    size_t oldest, next; /* they only grow, and are taken modulo PENDING_LIMIT */
    timed_command ring[PENDING_LIMIT];
};

skl_status timing_start(device *on)
{
    monitor_name_track(on->monitor, on->index + 1, on->label);
    return on->monitor->tracing ? ALLOCATE(on->timed, 1) : SKL_OK;
}

void timing_stop(device *on)
{
    struct timed_commands *timed = on->timed;
    for (; timed && timed->oldest < timed->next; timed->oldest++)
        if (timed->ring[timed->oldest % PENDING_LIMIT].event)
            (void)clReleaseEvent(timed->ring[timed->oldest % PENDING_LIMIT].event);
    free(timed);
    on->timed = NULL;
}

static skl_status read_clock(device *on, cl_event event, cl_profiling_info moment, cl_ulong *time)
{
    return OPENCL_CALL(on, clGetEventProfilingInfo, event, moment, sizeof *time, time, NULL);
}

/* The device has a clock of its own. Both clocks were read when the command was queued, so later
 * times are converted by their distance from that moment. */
static skl_status record(device *on, const timed_command *command)
{
    cl_ulong queued, started, ended;
    RETURN_IF_ERROR(read_clock(on, command->event, CL_PROFILING_COMMAND_QUEUED, &queued));
    RETURN_IF_ERROR(read_clock(on, command->event, CL_PROFILING_COMMAND_START, &started));
    RETURN_IF_ERROR(read_clock(on, command->event, CL_PROFILING_COMMAND_END, &ended));
    monitor_record(on->monitor, on->index + 1, command->category, command->name,
                   command->queued + (started - queued), command->queued + (ended - queued),
                   command->bytes);
    return SKL_OK;
}

skl_status timing_collect(device *on)
{
    struct timed_commands *timed = on->timed;
    for (; timed && timed->oldest < timed->next; timed->oldest++) {
        timed_command *command = &timed->ring[timed->oldest % PENDING_LIMIT];
        if (!command->event)
            continue;
        cl_int state;
        RETURN_IF_ERROR(OPENCL_CALL(on, clGetEventInfo, command->event,
                                    CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
        /* States count down to CL_COMPLETE, and a negative one is an error code. */
        if (state > CL_COMPLETE)
            break;
        if (state == CL_COMPLETE)
            RETURN_IF_ERROR(record(on, command));
        cl_event ended = command->event;
        command->event = NULL;
        RETURN_IF_ERROR(OPENCL_CALL(on, clReleaseEvent, ended));
    }
    return SKL_OK;
}

static skl_status empty_ring(device *on)
{
    uint64_t start = span_start(on->monitor);
    RETURN_IF_ERROR(OPENCL_CALL(on, clFinish, on->queue));
    span_end(on->monitor, "wait", "wait for device", start);
    return timing_collect(on);
}

cl_event *timing_add(device *on, const char *category, const char *name, uint64_t bytes)
{
    struct timed_commands *timed = on->timed;
    /* If the wait fails, the command goes untimed, and the next wait reports the device. */
    if (timed->next - timed->oldest == PENDING_LIMIT && empty_ring(on) != SKL_OK)
        return NULL;
    timed_command *command = &timed->ring[timed->next++ % PENDING_LIMIT];
    *command = (timed_command){.queued = monitor_clock(), .bytes = bytes, .category = category};
    (void)snprintf(command->name, sizeof command->name, "%s", name);
    return &command->event;
}
