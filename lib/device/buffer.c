#include "device/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/headroom.h"
#include "device/timing.h"

enum { POOL_SLOTS = 32, SIZE_STEP = 256, LARGE_BUFFER = 1 << 20 };

struct buffer_pool {
    uint64_t used_bytes, idle_bytes, most_used_bytes;
    size_t count;
    buffer idle[POOL_SLOTS]; /* the oldest first */
};

skl_status buffer_pool_create(device *on)
{
    return ALLOCATE(on->pool, 1);
}

static buffer take_idle(struct buffer_pool *pool, size_t slot)
{
    buffer taken = pool->idle[slot];
    pool->count--;
    memmove(&pool->idle[slot], &pool->idle[slot + 1], (pool->count - slot) * sizeof taken);
    pool->idle_bytes -= taken.bytes;
    return taken;
}

static void drop_oldest(device *on)
{
    buffer oldest = take_idle(on->pool, 0);
    on->monitor->device_bytes -= oldest.bytes;
    (void)clReleaseMemObject(oldest.memory); /* fails only for a handle that is not one */
}

static void trim(device *on, uint64_t idle_bytes)
{
    while (on->pool->idle_bytes > idle_bytes)
        drop_oldest(on);
}

void buffer_pool_destroy(device *on)
{
    if (on->pool)
        trim(on, 0);
    free(on->pool);
    on->pool = NULL;
}

static bool reuse(struct buffer_pool *pool, uint64_t bytes, buffer *found)
{
    for (size_t slot = pool->count; slot-- > 0;)
        if (pool->idle[slot].bytes >= bytes && pool->idle[slot].bytes <= bytes + bytes / 8) {
            *found = take_idle(pool, slot);
            return true;
        }
    return false;
}

/* A CPU device's buffers are host memory. PoCL takes it at a buffer's first use, and aborts if
 * there is none, unless CL_MEM_ALLOC_HOST_PTR makes it take it now. */
static skl_status create_memory(device *on, uint64_t bytes, cl_mem *memory)
{
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (on->identity.kind == DEVICE_CPU) {
        if (on->monitor->device_bytes + bytes > headroom_capacity())
            return FAIL(SKL_ERR_MEMORY,
                        "%" PRIu64 " more bytes are needed on %s, but the rank's devices hold "
                        "%" PRIu64 " already, and the machine or the job allows %" PRIu64,
                        bytes, on->label, on->monitor->device_bytes, headroom_capacity());
        flags |= CL_MEM_ALLOC_HOST_PTR;
    }
    if (on->identity.kind == DEVICE_CPU || on->identity.is_integrated)
        RETURN_IF_ERROR(headroom_check(bytes));
    cl_int code;
    *memory = DRIVER_CALL(clCreateBuffer(on->context, flags, bytes, NULL, &code));
    if (code == CL_SUCCESS)
        return SKL_OK;
    skl_status status = opencl_check(on, code, "clCreateBuffer");
    return FAIL(status, "%s, for %" PRIu64 " bytes", message_buffer(), bytes);
}

void buffer_pool_empty(device *on)
{
    trim(on, 0);
    device_drain(on); /* a released buffer lives until the commands that use it have run */
}

static skl_status allocate(device *on, uint64_t bytes, buffer *created)
{
    struct buffer_pool *pool = on->pool;
    uint64_t capacity = on->limits[LIMIT_GLOBAL_MEMORY], used = pool->used_bytes + bytes;
    /* A CPU device's figure is a share of the host's memory, and no real limit. */
    if (used > capacity && on->identity.kind != DEVICE_CPU)
        return FAIL(SKL_ERR_MEMORY,
                    "%" PRIu64 " more bytes are needed on %s, which has %" PRIu64
                    " and holds %" PRIu64 " already",
                    bytes, on->label, capacity, pool->used_bytes);

    /* Idle buffers add at most half to the most ever needed. They also give way early, since
     * some drivers find out that memory is short only when a buffer is first used. */
    uint64_t needed = max_of(pool->most_used_bytes, used);
    uint64_t allowed = min_of(needed + needed / 2, capacity / 2);
    trim(on, allowed > used ? allowed - used : 0);

    cl_mem memory = NULL;
    skl_status status = create_memory(on, bytes, &memory);
    if (status == SKL_ERR_MEMORY) {
        buffer_pool_empty(on);
        status = create_memory(on, bytes, &memory);
    }
    RETURN_IF_ERROR(status);
    *created = (buffer){memory, bytes};
    uint64_t *peak = &on->monitor->counters[PEAK_DEVICE_BYTES];
    on->monitor->device_bytes += bytes;
    *peak = max_of(*peak, on->monitor->device_bytes);
    return SKL_OK;
}

skl_status buffer_create(device *on, uint64_t bytes, buffer *created)
{
    struct buffer_pool *pool = on->pool;
    uint64_t largest = on->limits[LIMIT_ALLOCATION];
    *created = (buffer){0};
    if (bytes == 0)
        return SKL_OK;
    if (bytes > largest)
        return FAIL(SKL_ERR_MEMORY,
                    "a buffer of %" PRIu64 " bytes is needed, but %s allows %" PRIu64, bytes,
                    on->label, largest);
    bytes = min_of(round_up(bytes, SIZE_STEP), largest);
    if (!reuse(pool, bytes, created))
        RETURN_IF_ERROR(allocate(on, bytes, created));
    pool->used_bytes += created->bytes;
    pool->most_used_bytes = max_of(pool->most_used_bytes, pool->used_bytes);
    return SKL_OK;
}

void buffer_release(device *on, buffer *released)
{
    struct buffer_pool *pool = on->pool;
    if (!released->memory)
        return;
    if (pool->count == POOL_SLOTS)
        drop_oldest(on);
    pool->idle[pool->count++] = *released;
    pool->used_bytes -= released->bytes;
    pool->idle_bytes += released->bytes;
    /* Near a limit, the program that destroys a vector wants its memory for something else. */
    bool is_wanted =
        on->identity.kind == DEVICE_CPU && released->bytes >= LARGE_BUFFER && headroom_is_tight();
    *released = (buffer){0};
    trim(on, is_wanted ? 0 : on->limits[LIMIT_GLOBAL_MEMORY] / 4);
}

/* After a failure the caller takes its host memory to be free, so the transfer must have ended. */
static skl_status count_transfer(device *on)
{
    skl_status status = device_count_command(on);
    if (status != SKL_OK)
        device_drain(on);
    return status;
}

static skl_status upload(device *on, cl_bool blocking, buffer to, size_t offset, size_t bytes,
                         const void *from)
{
    if (bytes > 0)
        OPENCL(on, clEnqueueWriteBuffer, on->queue, to.memory, blocking, offset, bytes, from, 0,
               NULL, timing_event(on, "transfer", "upload", bytes));
    on->monitor->counters[BYTES_TO_DEVICE] += bytes;
    return count_transfer(on);
}

static skl_status download(device *on, cl_bool blocking, buffer from, size_t offset, size_t bytes,
                           void *to)
{
    if (bytes > 0)
        OPENCL(on, clEnqueueReadBuffer, on->queue, from.memory, blocking, offset, bytes, to, 0,
               NULL, timing_event(on, "transfer", "download", bytes));
    on->monitor->counters[BYTES_TO_HOST] += bytes;
    return count_transfer(on);
}

skl_status buffer_upload(device *on, buffer to, size_t offset, size_t bytes, const void *from)
{
    return upload(on, CL_FALSE, to, offset, bytes, from);
}

skl_status buffer_download(device *on, buffer from, size_t offset, size_t bytes, void *to)
{
    return download(on, CL_FALSE, from, offset, bytes, to);
}

skl_status buffer_write(device *on, buffer to, size_t offset, size_t bytes, const void *from)
{
    return upload(on, CL_TRUE, to, offset, bytes, from);
}

skl_status buffer_read(device *on, buffer from, size_t offset, size_t bytes, void *to)
{
    return download(on, CL_TRUE, from, offset, bytes, to);
}

skl_status buffer_copy(device *on, buffer from, size_t from_offset, buffer to, size_t to_offset,
                       size_t bytes)
{
    if (bytes > 0)
        OPENCL(on, clEnqueueCopyBuffer, on->queue, from.memory, to.memory, from_offset, to_offset,
               bytes, 0, NULL, timing_event(on, "transfer", "copy", bytes));
    return device_count_command(on);
}
