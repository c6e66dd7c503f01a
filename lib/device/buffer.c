#include "device/buffer.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/cuda_memory.h"
#include "device/memory_limit.h"
#include "device/timing.h"

enum { POOL_SLOTS = 32, SIZE_STEP = 256, LARGE_BUFFER = 1 << 20 };

/* A request is served only by an idle buffer of its own kind. Memory for CUDA comes in large pages,
 * which a plain request would waste. */
typedef enum { PLAIN, FOR_CUDA } buffer_kind;

struct buffer_pool {
    uint64_t used_bytes, idle_bytes, max_used_bytes;
    size_t idle_count;
    buffer idle[POOL_SLOTS]; /* the oldest first */
};

skl_status buffer_pool_create(device *on)
{
    return ALLOCATE(on->pool, 1);
}

static buffer take_idle(struct buffer_pool *pool, size_t slot)
{
    assert(slot < pool->idle_count);
    buffer taken = pool->idle[slot];
    pool->idle_count--;
    memmove(&pool->idle[slot], &pool->idle[slot + 1], (pool->idle_count - slot) * sizeof taken);
    pool->idle_bytes -= taken.bytes;
    return taken;
}

/* Gives a buffer back to the driver, which keeps it until the queued commands have run. */
static void destroy(device *on, buffer destroyed)
{
    if (destroyed.for_cuda) {
        device_drain(on); /* OpenCL does not promise that for imported memory */
        skl_cuda_memory_release(destroyed.for_cuda);
    }
    on->monitor->device_bytes -= destroyed.bytes;
    (void)clReleaseMemObject(destroyed.memory); /* fails only for an invalid handle */
}

static void drop_oldest(device *on)
{
    destroy(on, take_idle(on->pool, 0));
}

static void trim(device *on, uint64_t max_idle_bytes)
{
    while (on->pool->idle_bytes > max_idle_bytes)
        drop_oldest(on);
}

void buffer_pool_destroy(device *on)
{
    if (!on->pool)
        return;
    trim(on, 0);
    free(on->pool);
    on->pool = NULL;
}

/* Takes the most recently released buffer that is large enough, and at most an eighth too large. */
static bool reuse(struct buffer_pool *pool, buffer_kind kind, uint64_t bytes, buffer *found)
{
    for (size_t slot = pool->idle_count; slot-- > 0;) {
        buffer idle = pool->idle[slot];
        bool fits = idle.bytes >= bytes && idle.bytes <= bytes + bytes / 8;
        if (fits && kind == (idle.for_cuda ? FOR_CUDA : PLAIN)) {
            *found = take_idle(pool, slot);
            return true;
        }
    }
    return false;
}

/* A CPU device's buffers are host memory. PoCL takes it at a buffer's first use, and aborts if
 * there is none, unless CL_MEM_ALLOC_HOST_PTR makes it take it now. */
static skl_status create_plain_memory(device *on, uint64_t bytes, cl_mem *memory)
{
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (on->identity.kind == DEVICE_CPU) {
        if (on->monitor->device_bytes + bytes > memory_limit_bytes())
            return FAIL(SKL_ERR_MEMORY,
                        "%" PRIu64 " more bytes are needed on %s, but the rank's devices hold "
                        "%" PRIu64 " already, and the machine or the job allows %" PRIu64,
                        bytes, on->label, on->monitor->device_bytes, memory_limit_bytes());
        flags |= CL_MEM_ALLOC_HOST_PTR;
    }
    if (on->identity.kind == DEVICE_CPU || on->identity.is_integrated)
        RETURN_IF_ERROR(memory_limit_check(bytes));
    cl_int code;
    *memory = DRIVER_CALL(clCreateBuffer(on->context, flags, bytes, NULL, &code));
    if (code == CL_SUCCESS)
        return SKL_OK;
    skl_status status = opencl_check(on, code, "clCreateBuffer");
    return FAIL(status, "%s, for %" PRIu64 " bytes", message_buffer(), bytes);
}

static skl_status create_memory(device *on, buffer_kind kind, uint64_t bytes, buffer *created)
{
    if (kind == PLAIN)
        return create_plain_memory(on, bytes, &created->memory);
    skl_status status = cuda_memory_create(on, bytes, &created->memory, &created->for_cuda);
    if (status != SKL_OK)
        return FAIL(status, "%s, for %" PRIu64 " bytes", message_buffer(), bytes);
    return SKL_OK;
}

void buffer_pool_empty(device *on)
{
    trim(on, 0);
    device_drain(on); /* a released buffer lives until the commands that use it have run */
}

static skl_status allocate(device *on, buffer_kind kind, uint64_t bytes, buffer *created)
{
    struct buffer_pool *pool = on->pool;
    uint64_t capacity = on->limits[LIMIT_GLOBAL_MEMORY], used = pool->used_bytes + bytes;
    /* A CPU device's figure is a share of the host's memory, and no real limit. */
    if (used > capacity && on->identity.kind != DEVICE_CPU)
        return FAIL(SKL_ERR_MEMORY,
                    "%" PRIu64 " more bytes are needed on %s, which has %" PRIu64
                    " and holds %" PRIu64 " already",
                    bytes, on->label, capacity, pool->used_bytes);

    /* Idle buffers may bring the total to 1.5 times the most that was ever in use, but not above
     * half of the device's memory. Waiting for an allocation to fail would be too late, since some
     * drivers find out that memory is short only when a buffer is first used. */
    uint64_t needed = max_of(pool->max_used_bytes, used);
    uint64_t allowed = min_of(needed + needed / 2, capacity / 2);
    trim(on, allowed > used ? allowed - used : 0);

    buffer made = {.bytes = bytes};
    skl_status status = create_memory(on, kind, bytes, &made);
    if (status == SKL_ERR_MEMORY) {
        buffer_pool_empty(on);
        status = create_memory(on, kind, bytes, &made);
    }
    RETURN_IF_ERROR(status);
    *created = made;
    uint64_t *peak = &on->monitor->counters[PEAK_DEVICE_BYTES];
    on->monitor->device_bytes += bytes;
    *peak = max_of(*peak, on->monitor->device_bytes);
    return SKL_OK;
}

static skl_status create(device *on, buffer_kind kind, uint64_t bytes, buffer *created)
{
    struct buffer_pool *pool = on->pool;
    uint64_t max_bytes = on->limits[LIMIT_ALLOCATION];
    *created = (buffer){0};
    if (bytes == 0)
        return SKL_OK;
    if (bytes > max_bytes)
        return FAIL(SKL_ERR_MEMORY,
                    "a buffer of %" PRIu64 " bytes is needed, but %s allows %" PRIu64, bytes,
                    on->label, max_bytes);
    bytes = kind == FOR_CUDA ? round_up(bytes, CUDA_PAGE)
                             : min_of(round_up(bytes, SIZE_STEP), max_bytes);
    if (!reuse(pool, kind, bytes, created))
        RETURN_IF_ERROR(allocate(on, kind, bytes, created));
    pool->used_bytes += created->bytes;
    pool->max_used_bytes = max_of(pool->max_used_bytes, pool->used_bytes);
    return SKL_OK;
}

skl_status buffer_create(device *on, uint64_t bytes, buffer *created)
{
    return create(on, PLAIN, bytes, created);
}

skl_status buffer_create_for_cuda(device *on, uint64_t bytes, buffer *created)
{
    return create(on, FOR_CUDA, bytes, created);
}

static void keep_for_reuse(device *on, buffer idle)
{
    struct buffer_pool *pool = on->pool;
    if (pool->idle_count == POOL_SLOTS)
        drop_oldest(on);
    pool->idle[pool->idle_count++] = idle;
    pool->idle_bytes += idle.bytes;
    /* A CPU device's buffers are host memory. When that is short, a program that destroys a large
     * vector probably wants the memory for something else. */
    bool host_needs_it =
        on->identity.kind == DEVICE_CPU && idle.bytes >= LARGE_BUFFER && memory_limit_is_near();
    trim(on, host_needs_it ? 0 : on->limits[LIMIT_GLOBAL_MEMORY] / 4);
}

void buffer_release(device *on, buffer *released)
{
    if (!released->memory)
        return;
    assert(on->pool->used_bytes >= released->bytes);
    on->pool->used_bytes -= released->bytes;
    /* Memory that the program still points to must not become another vector's. */
    if (released->for_cuda && cuda_memory_is_retained(released->for_cuda))
        destroy(on, *released);
    else
        keep_for_reuse(on, *released);
    *released = (buffer){0};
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
        RETURN_IF_ERROR(OPENCL_CALL(on, clEnqueueWriteBuffer, on->queue, to.memory, blocking,
                                    offset, bytes, from, 0, NULL,
                                    timing_event(on, "transfer", "upload", bytes)));
    on->monitor->counters[BYTES_TO_DEVICE] += bytes;
    return count_transfer(on);
}

static skl_status download(device *on, cl_bool blocking, buffer from, size_t offset, size_t bytes,
                           void *to)
{
    if (bytes > 0)
        RETURN_IF_ERROR(OPENCL_CALL(on, clEnqueueReadBuffer, on->queue, from.memory, blocking,
                                    offset, bytes, to, 0, NULL,
                                    timing_event(on, "transfer", "download", bytes)));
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
        RETURN_IF_ERROR(OPENCL_CALL(on, clEnqueueCopyBuffer, on->queue, from.memory, to.memory,
                                    from_offset, to_offset, bytes, 0, NULL,
                                    timing_event(on, "transfer", "copy", bytes)));
    return device_count_command(on);
}
