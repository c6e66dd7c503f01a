/* The elements of a vector on this rank, and what is stale where. Nothing here communicates.
 *
 * An element is valid on the host, on its device, on both, or on neither; then it equals the
 * pattern. Memory on either side is taken only when that side is first needed. */
#ifndef VECTOR_STORAGE_H
#define VECTOR_STORAGE_H

#include "device/host_memory.h"
#include "device/launch.h"
#include "function/type.h"
#include "layout/cuts.h"

typedef struct {
    buffer memory;
    uint64_t origin; /* the global index of the buffer's start; it may hold more than the part */
    range_set valid;
    cl_event reading_host; /* passes once no upload needs the host's memory */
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
    unsigned char *pattern;
    bool is_uniform; /* all elements, on all ranks, equal the pattern: every rank knows this */
} storage;

/* All zeros. NULL cuts are the usual ones. A failure leaves nothing to free. */
skl_status storage_create(skl_context *context, const element_type *type, uint64_t length,
                          skl_distribution distribution, const struct cuts *cuts, storage *created);
void storage_free(storage *freed);

/* A distribution's cuts if none are given: even ones, but for SKL_SINGLE. */
struct cuts storage_usual_cuts(const skl_context *context, uint64_t length,
                               skl_distribution distribution);

/* Has the same outcome on all ranks: whether every device can hold its part of such a layout. */
skl_status storage_check_fit(const skl_context *context, const element_type *type, uint64_t length,
                             skl_distribution distribution, const struct cuts *cuts);

/* What one of this rank's devices holds, and what all of them do. */
range storage_part(const storage *of, int local);
range storage_rank_range(const storage *of);

/* Whether each device holds at least its part of these cuts. */
bool storage_covers(const storage *of, const struct cuts *cuts);

/* Changes the layout and moves nothing: a device keeps what it has of its new part. */
void storage_relabel(storage *of, skl_distribution distribution, const struct cuts *cuts);

/* A NULL element is zeros. */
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

/* The same for some of the part. The caller clears is_uniform, as all ranks must. */
skl_status storage_mark_device_range_written(storage *of, int local, range elements);

/* The same, for a part that was written to another buffer. The caller gets the old one, if any. */
void storage_adopt_buffer(storage *of, int local, uint64_t origin, buffer *contents);

/* The same for a range on the host, once no upload reads it. */
skl_status storage_mark_host_written(storage *of, range elements);

/* Gives this rank's whole range new contents, once the host is settled. It may keep the memory,
 * and leave other memory in its place for the caller to destroy. */
void storage_adopt_host(storage *of, host_memory *contents);

void storage_repeat_pattern(const storage *of, range elements, char *to);

/* Makes a range valid on the host, and waits for it. */
skl_status storage_to_host(storage *of, range elements);

static inline char *storage_host_address(const storage *of, uint64_t index)
{
    return of->host.memory.data + (index - of->host.origin) * of->type->size;
}

/* Waits until no upload reads the host's memory. */
skl_status storage_settle_host(storage *of);

#endif
