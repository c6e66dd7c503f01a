#include "device/timing.h"

#include <stdio.h>
#include <stdlib.h>

enum { PENDING_LIMIT = 4096, NAME_CAPACITY = 64 };

typedef struct {
    cl_event event; /* NULL if the command could not be queued */
    uint64_t queued, bytes;
    const char *category;
    char name[NAME_CAPACITY];
} timed_command;

struct timed_commands {
    size_t oldest, next;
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

/* The device's clock is tied to the host's at the moment when the command was queued. */
static skl_status record(device *on, const timed_command *command)
{
    const cl_profiling_info moments[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                         CL_PROFILING_COMMAND_END};
    cl_ulong at[3];
    for (int i = 0; i < 3; i++)
        OPENCL(on, clGetEventProfilingInfo, command->event, moments[i], sizeof at[i], &at[i], NULL);
    monitor_record(on->monitor, on->index + 1, command->category, command->name,
                   command->queued + (at[1] - at[0]), command->queued + (at[2] - at[0]),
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
        OPENCL(on, clGetEventInfo, command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
               &state, NULL);
        if (state > CL_COMPLETE)
            break;
        if (state == CL_COMPLETE)
            RETURN_IF_ERROR(record(on, command));
        cl_event ended = command->event;
        command->event = NULL;
        OPENCL(on, clReleaseEvent, ended);
    }
    return SKL_OK;
}

cl_event *timing_add(device *on, const char *category, const char *name, uint64_t bytes)
{
    struct timed_commands *timed = on->timed;
    /* If the wait fails, the command goes untimed, and the next wait reports the device. */
    if (timed->next - timed->oldest == PENDING_LIMIT && device_finish(on) != SKL_OK)
        return NULL;
    timed_command *command = &timed->ring[timed->next++ % PENDING_LIMIT];
    *command = (timed_command){.queued = monitor_clock(), .bytes = bytes, .category = category};
    (void)snprintf(command->name, sizeof command->name, "%s", name);
    return &command->event;
}
