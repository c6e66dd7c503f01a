/* A transfer is cut into chunks, which the workers take from a shared counter. Each worker is a
 * thread with two slots of pinned memory. It copies one chunk between the program's memory and one
 * slot, while the device moves another chunk through the other slot. A slot is used again only
 * after the event of its last transfer has completed. The slots and their events outlive a
 * transfer, so an upload can return while its last chunks are still on their way. */
#include "device/staging.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/host_memory.h"

enum {
    MAX_WORKERS = 8,
    SLOTS = 2,
    SLOT_BYTES = 2 << 20,
    CHUNKS_PER_WORKER = 4,
    SMALL_BYTES = 4096
};

typedef struct {
    device *on;
    buffer on_device;
    size_t offset, bytes;
    char *host;
    bool uploading;
    atomic_size_t next; /* the first byte that no worker has taken */
} staged_transfer;

typedef struct {
    host_memory memory;   /* its slots, one after the other */
    cl_event busy[SLOTS]; /* the last transfer through each slot, or NULL */
    staged_transfer *transfer;
    cl_int code; /* its first error in this transfer */
} worker;

struct staging {
    worker workers[MAX_WORKERS];
    host_memory small; /* for staging_read_small */
};

bool staging_pays(const device *on, size_t bytes)
{
    return on->gpu_shapes && bytes >= (size_t)CHUNKS_PER_WORKER * SLOT_BYTES;
}

static void keep_first_error(worker *own, cl_int code)
{
    if (own->code == CL_SUCCESS)
        own->code = code;
}

static void await_slot(worker *own, size_t slot)
{
    if (!own->busy[slot])
        return;
    keep_first_error(own, clWaitForEvents(1, &own->busy[slot]));
    keep_first_error(own, clReleaseEvent(own->busy[slot]));
    own->busy[slot] = NULL;
}

/* A part of a transfer, in bytes from its start. */
typedef struct {
    size_t at, bytes;
} chunk;

/* The chunk has no bytes if none are left, or if this worker has failed. */
static chunk take_chunk(worker *own)
{
    staged_transfer *transfer = own->transfer;
    size_t at = min_of(atomic_fetch_add(&transfer->next, SLOT_BYTES), transfer->bytes);
    return (chunk){at, own->code == CL_SUCCESS ? min_of(transfer->bytes - at, SLOT_BYTES) : 0};
}

static char *slot_memory(const worker *own, size_t slot)
{
    return own->memory.data + slot * SLOT_BYTES;
}

static void start_chunk(worker *own, size_t slot, chunk part)
{
    assert(!own->busy[slot]);
    const staged_transfer *transfer = own->transfer;
    cl_command_queue queue = transfer->on->queue;
    cl_mem memory = transfer->on_device.memory;
    char *pinned = slot_memory(own, slot);
    size_t offset = transfer->offset + part.at;
    if (transfer->uploading) {
        memcpy(pinned, transfer->host + part.at, part.bytes);
        keep_first_error(own, clEnqueueWriteBuffer(queue, memory, CL_FALSE, offset, part.bytes,
                                                   pinned, 0, NULL, &own->busy[slot]));
    } else {
        keep_first_error(own, clEnqueueReadBuffer(queue, memory, CL_FALSE, offset, part.bytes,
                                                  pinned, 0, NULL, &own->busy[slot]));
    }
    keep_first_error(own, clFlush(queue));
}

/* Visits the slots in turn. Each visit empties the slot and starts the next chunk in it. When the
 * chunks have run out, each slot gets one more visit, to copy out the download that it holds. */
static void *run_worker(void *argument)
{
    worker *own = argument;
    chunk downloading[SLOTS] = {{0}};
    for (size_t slot = 0, last_visits = 0; last_visits < SLOTS; slot = (slot + 1) % SLOTS) {
        chunk next = take_chunk(own), held = downloading[slot];
        if (next.bytes > 0 || held.bytes > 0)
            await_slot(own, slot);
        if (held.bytes > 0)
            memcpy(own->transfer->host + held.at, slot_memory(own, slot), held.bytes);
        downloading[slot] = (chunk){0};
        if (next.bytes == 0) {
            last_visits++;
            continue;
        }
        start_chunk(own, slot, next);
        if (!own->transfer->uploading && own->busy[slot])
            downloading[slot] = next;
    }
    return NULL;
}

static size_t usable_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

static skl_status run_workers(staged_transfer *transfer)
{
    device *on = transfer->on;
    if (!on->staging)
        RETURN_IF_ERROR(ALLOCATE(on->staging, 1));
    worker *workers = on->staging->workers;
    size_t count = min_of(transfer->bytes / SLOT_BYTES / CHUNKS_PER_WORKER, MAX_WORKERS);
    count = max_of(min_of(count, usable_cores()), 1);
    for (size_t i = 0; i < count; i++) {
        if (!workers[i].memory.data)
            RETURN_IF_ERROR(
                host_memory_create_pinned(on, (size_t)SLOTS * SLOT_BYTES, &workers[i].memory));
        workers[i].transfer = transfer;
        workers[i].code = CL_SUCCESS;
    }

    /* Workers take chunks as they go, so if a thread cannot start, the others do its share. */
    uint64_t start = span_start(on->monitor);
    float_state floats;
    float_state_save(&floats);
    pthread_t threads[MAX_WORKERS];
    size_t started = 1;
    while (started < count &&
           pthread_create(&threads[started], NULL, run_worker, &workers[started]) == 0)
        started++;
    (void)run_worker(&workers[0]);
    float_state_restore(&floats);
    for (size_t i = 1; i < started; i++) {
        (void)pthread_join(threads[i], NULL);
        keep_first_error(&workers[0], workers[i].code);
    }
    span_end(on->monitor, "transfer", transfer->uploading ? "upload" : "download", start);
    on->monitor->counters[transfer->uploading ? BYTES_TO_DEVICE : BYTES_TO_HOST] += transfer->bytes;
    return opencl_check(on, workers[0].code, "a staged transfer");
}

skl_status staging_upload(device *on, buffer to, size_t offset, size_t bytes, const void *from)
{
    return run_workers(&(staged_transfer){on, to, offset, bytes, (char *)from, true, 0});
}

skl_status staging_download(device *on, buffer from, size_t offset, size_t bytes, void *to)
{
    return run_workers(&(staged_transfer){on, from, offset, bytes, to, false, 0});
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
    if (!on->staging)
        return;
    host_memory_destroy(&on->staging->small);
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        for (size_t slot = 0; slot < SLOTS; slot++)
            await_slot(&on->staging->workers[i], slot);
        host_memory_destroy(&on->staging->workers[i].memory);
    }
    free(on->staging);
    on->staging = NULL;
}
