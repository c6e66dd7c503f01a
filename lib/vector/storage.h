/* The elements of a vector on this rank, and where they are up to date. Nothing here communicates.
 *
 * The host and each device have a set of valid ranges. An element may be valid on the host, on its
 * device, or on both. One that is valid nowhere has the value of the fill pattern. So a new or
 * filled vector needs no memory, and each side allocates only when it is first used.
 *
 * A device's buffer may be larger than its part. For example, changing SKL_COPY to SKL_BLOCK keeps
 * each device's full buffer, so that changing back needs no new memory.
 *
 * `local` is the index of one of this rank's devices. Ranges hold global indices. */
#ifndef VECTOR_STORAGE_H
#define VECTOR_STORAGE_H

#include "device/host_memory.h"
#include "device/launch.h"
#include "function/type.h"
#include "layout/cuts.h"

typedef struct {
    buffer memory;
    uint64_t origin; /* the global index of the buffer's first element */
    range_set valid;
    cl_event reading_host; /* completes when the queued uploads have read the host's memory */
} device_side;

typedef struct {
    host_memory memory;
    uint64_t origin;
    range_set valid;
    bool is_wrapped;      /* the memory is the program's own */
    uint64_t bytes_moved; /* to and from devices, since pinning was last tried */
} host_side;

typedef struct {
    skl_context *context;
    const element_type *type;
    uint64_t length;
    skl_distribution distribution; /* never SKL_REDUCE */
    struct cuts cuts;              /* even ones for SKL_COPY */
    device_side *sides;            /* one for each of this rank's devices */
    host_side host;
    unsigned char *pattern; /* one element: the value of all that are valid nowhere */
    bool is_uniform; /* all elements, on all ranks, equal the pattern: every rank knows this */
} storage;

/* The elements are zeros. NULL cuts mean storage_usual_cuts. A failure leaves nothing to free. */
skl_status storage_create(skl_context *context, const element_type *type, uint64_t length,
                          skl_distribution distribution, const struct cuts *cuts, storage *created);
void storage_free(storage *freed);

/* A distribution's cuts if none are given: even ones, except that SKL_SINGLE gives all elements to
 * one device. */
struct cuts storage_usual_cuts(const skl_context *context, uint64_t length,
                               skl_distribution distribution);

/* Fails if some device's part of such a layout is larger than its largest buffer. The outcome is
 * the same on all ranks. */
skl_status storage_check_fit(const skl_context *context, const element_type *type, uint64_t length,
                             skl_distribution distribution, const struct cuts *cuts);

/* What one of this rank's devices holds, and what all of them do. */
range storage_part(const storage *of, int local);
range storage_rank_range(const storage *of);

/* Whether each device holds at least its part of these cuts. */
bool storage_covers(const storage *of, const struct cuts *cuts);

/* Changes the layout and moves nothing: a device keeps what it has of its new part. */
void storage_relabel(storage *of, skl_distribution distribution, const struct cuts *cuts);

/* Sets every element, by making it the pattern and all copies stale. A NULL element is zeros. */
void storage_fill(storage *of, const void *element);

/* Gives up the devices' buffers and makes the contents the pattern again. */
void storage_drop(storage *of);

/* Where an element is, or would be, on a device that has its buffer. */
static inline place storage_place(const storage *of, int local, uint64_t index)
{
    return (place){of->sides[local].memory, index - of->sides[local].origin};
}

/* Gives a device a buffer for its part, keeping what is valid. With `at_start`, the part begins
 * the buffer. */
skl_status storage_reserve(storage *of, int local, bool at_start);

/* Makes a range of its part valid on a device. */
skl_status storage_to_device(storage *of, int local, range elements);

/* The device's whole part has been, or is about to be, written there. */
void storage_mark_device_written(storage *of, int local);

/* The same for a range of the part. This may be called on some ranks only, so it leaves is_uniform
 * for the caller to clear on all of them. */
skl_status storage_mark_device_range_written(storage *of, int local, range elements);

/* Swaps the device's buffer with `contents`, which holds the whole part and starts at the global
 * index `origin`. The caller releases the old buffer, which it finds in `contents`. */
void storage_adopt_buffer(storage *of, int local, uint64_t origin, buffer *contents);

/* A range is about to be written on the host. Waits until no upload reads the host's memory. */
skl_status storage_mark_host_written(storage *of, range elements);

/* Gives this rank's whole range new contents, by a swap of memory or, for a wrapped array, a copy.
 * Call storage_wait_for_uploads first. The caller destroys whatever `contents` holds afterwards. */
void storage_adopt_host(storage *of, host_memory *contents);

/* Writes one copy of the pattern for each of the elements. */
void storage_repeat_pattern(const storage *of, range elements, char *to);

/* Makes a range valid on the host, and waits for it. */
skl_status storage_to_host(storage *of, range elements);

static inline char *storage_host_address(const storage *of, uint64_t index)
{
    return of->host.memory.data + (index - of->host.origin) * of->type->size;
}

/* Waits until no upload reads the host's memory. */
skl_status storage_wait_for_uploads(storage *of);

/* Like storage_reserve, with a buffer that CUDA can address. If the part is in another buffer, this
 * queues a copy of its valid elements within the device. */
skl_status storage_reserve_for_cuda(storage *of, int local);

/* A device's part as CUDA addresses it, after storage_reserve_for_cuda. */
skl_cuda_part storage_cuda_part(const storage *of, int local);

/* Waits for CUDA's work on each device that has such a buffer, even if one of them fails. */
skl_status storage_wait_for_cuda(const storage *of);

#endif
