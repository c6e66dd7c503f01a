#include "device/staging.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/host_memory.h"

enum { MAX_LANES = 8, SLOTS = 2, SLOT_BYTES = 2 << 20, CHUNKS_PER_LANE = 4, SMALL_BYTES = 4096 };

typedef struct {
    device *on;
    buffer target;
    size_t offset, bytes;
    char *host;
    bool uploading;
    atomic_size_t next; /* the first byte that no lane has taken */
} staged_transfer;

typedef struct {
    host_memory memory;
    cl_event busy[SLOTS];
    staged_transfer *transfer;
    cl_int code;
} lane;

struct staging {
    lane lanes[MAX_LANES];
    host_memory small;
};

bool staging_pays(const device *on, size_t bytes)
{
    return on->gpu_shapes && bytes >= (size_t)CHUNKS_PER_LANE * SLOT_BYTES;
}

static void note(lane *own, cl_int code)
{
    if (own->code == CL_SUCCESS)
        own->code = code;
}

static void await_slot(lane *own, size_t slot)
{
    if (!own->busy[slot])
        return;
    note(own, clWaitForEvents(1, &own->busy[slot]));
    note(own, clReleaseEvent(own->busy[slot]));
    own->busy[slot] = NULL;
}

/* Each turn frees a slot and starts the next chunk in it, while the other slot is in flight. */
static void *run_lane(void *argument)
{
    lane *own = argument;
    staged_transfer *transfer = own->transfer;
    cl_command_queue queue = transfer->on->queue;
    size_t held_at[SLOTS] = {0}, held[SLOTS] = {0};

    for (size_t slot = 0, idle = 0; idle < SLOTS; slot = (slot + 1) % SLOTS) {
        char *pinned = own->memory.data + slot * SLOT_BYTES;
        size_t at = min_of(atomic_fetch_add(&transfer->next, SLOT_BYTES), transfer->bytes);
        size_t bytes = own->code == CL_SUCCESS ? min_of(transfer->bytes - at, SLOT_BYTES) : 0;
        if (bytes > 0 || held[slot] > 0)
            await_slot(own, slot);
        memcpy(transfer->host + held_at[slot], pinned, held[slot]);
        held[slot] = 0;
        idle += bytes == 0;
        if (bytes == 0)
            continue;
        if (transfer->uploading) {
            memcpy(pinned, transfer->host + at, bytes);
            note(own, clEnqueueWriteBuffer(queue, transfer->target.memory, CL_FALSE,
                                           transfer->offset + at, bytes, pinned, 0, NULL,
                                           &own->busy[slot]));
        } else {
            note(own, clEnqueueReadBuffer(queue, transfer->target.memory, CL_FALSE,
                                          transfer->offset + at, bytes, pinned, 0, NULL,
                                          &own->busy[slot]));
            held_at[slot] = at;
            held[slot] = own->busy[slot] ? bytes : 0;
        }
        note(own, clFlush(queue));
    }
    return NULL;
}

static size_t usable_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

static skl_status run_lanes(staged_transfer *transfer)
{
    device *on = transfer->on;
    if (!on->staging)
        RETURN_IF_ERROR(ALLOCATE(on->staging, 1));
    lane *lanes = on->staging->lanes;
    size_t count = min_of(transfer->bytes / SLOT_BYTES / CHUNKS_PER_LANE, MAX_LANES);
    count = max_of(min_of(count, usable_cores()), 1);
    for (size_t i = 0; i < count; i++) {
        if (!lanes[i].memory.data)
            RETURN_IF_ERROR(
                host_memory_create_pinned(on, (size_t)SLOTS * SLOT_BYTES, &lanes[i].memory));
        lanes[i].transfer = transfer;
        lanes[i].code = CL_SUCCESS;
    }

    /* Lanes take chunks as they go, so one whose thread cannot start is merely missed. */
    uint64_t start = span_start(on->monitor);
    float_state floats;
    guest_save_floats(&floats);
    pthread_t threads[MAX_LANES];
    size_t started = 1;
    while (started < count &&
           pthread_create(&threads[started], NULL, run_lane, &lanes[started]) == 0)
        started++;
    (void)run_lane(&lanes[0]);
    guest_restore_floats(&floats);
    for (size_t i = 1; i < started; i++) {
        (void)pthread_join(threads[i], NULL);
        note(&lanes[0], lanes[i].code);
    }
    span_end(on->monitor, "transfer", transfer->uploading ? "upload" : "download", start);
    on->monitor->counters[transfer->uploading ? BYTES_TO_DEVICE : BYTES_TO_HOST] += transfer->bytes;
    return opencl_check(on, lanes[0].code, "a staged transfer");
}

skl_status staging_upload(device *on, buffer to, size_t offset, size_t bytes, const void *from)
{
    return run_lanes(&(staged_transfer){on, to, offset, bytes, (char *)from, true, 0});
}

skl_status staging_download(device *on, buffer from, size_t offset, size_t bytes, void *to)
{
    return run_lanes(&(staged_transfer){on, from, offset, bytes, to, false, 0});
}

skl_status staging_read_small(device *on, buffer from, size_t offset, size_t bytes, void *to)
{
    if (bytes > SMALL_BYTES || !on->gpu_shapes)
        return buffer_read(on, from, offset, bytes, to);
    if (!on->staging)
        RETURN_IF_ERROR(ALLOCATE(on->staging, 1));
    host_memory *small = &on->staging->small;
    if (!small->data)
        RETURN_IF_ERROR(host_memory_create_pinned(on, SMALL_BYTES, small));
    RETURN_IF_ERROR(buffer_read(on, from, offset, bytes, small->data));
    memcpy(to, small->data, bytes);
    return SKL_OK;
}

void staging_destroy(device *on)
{
    if (on->staging)
        host_memory_destroy(&on->staging->small);
    for (size_t i = 0; on->staging && i < MAX_LANES; i++) {
        for (size_t slot = 0; slot < SLOTS; slot++)
            await_slot(&on->staging->lanes[i], slot);
        host_memory_destroy(&on->staging->lanes[i].memory);
    }
    free(on->staging);
    on->staging = NULL;
}
