/* An arena is memory that data passes through on its way from one device to another. It lies on a
 * device or on the host. An arena that ranks share is exported as a file descriptor, which any rank
 * of the node can open. It has no name in a file system, so a job that is killed leaves none. */
#ifndef DEVICE_ARENA_H
#define DEVICE_ARENA_H

#include "device/buffer.h"
#include "device/host_memory.h"

typedef struct {
    buffer on_device;    /* set if kernels can use the arena where it is */
    host_memory on_host; /* set if it lies in the host's memory */
    bool is_mapped;      /* on_host is a mapping of a descriptor, and not an allocation */
} arena;

/* Devices can open each other's arenas only if these are of one kind. */
typedef enum { ARENA_UNSUPPORTED, ARENA_OF_CPU, ARENA_OF_NVIDIA } arena_kind;
arena_kind arena_kind_of(const device *on);

/* Sizes are multiples of this. Host memory is taken only as it is first used. */
enum { ARENA_PAGE = 2 << 20 };

/* The caller closes the descriptor once everyone has opened it. */
skl_status arena_export_host(size_t bytes, int *descriptor);
skl_status arena_export_device(const device *on, size_t bytes, int *descriptor);

/* Call arena_close after a failure too. */
skl_status arena_open_on_host(int descriptor, size_t bytes, arena *opened);
skl_status arena_open_on_device(device *on, int descriptor, size_t bytes, arena *opened);

/* Accepts a zeroed arena, and leaves the arena zeroed. No queued work may be using it. */
void arena_close(arena *closed);

/* Copy into and out of an arena. Both only queue the copy. Offsets are in bytes. */
skl_status arena_put(device *on, buffer from, size_t from_offset, const arena *to, size_t to_offset,
                     size_t bytes);
skl_status arena_get(device *on, const arena *from, size_t from_offset, buffer to, size_t to_offset,
                     size_t bytes);

#endif
