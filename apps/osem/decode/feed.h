/* Brings an event file's records to the devices, a chunk at a time, as they are.
 *
 * A chunk is a stretch of the file, of which each device gets an equal part, in order. While the
 * devices work on one chunk, threads read the next. Every call is collective. */
#ifndef OSEM_FEED_H
#define OSEM_FEED_H

#include "osem/events/reader.h"
#include "threads.h"

/* Zeroed, it is closed. Lengths are in the reader's units. It must not move. */
typedef struct {
    const reader *source;
    uint64_t devices, first_device, local_devices;
    uint64_t chunk_count, part_length;
    uint32_t capacity; /* the records that a part has room for */
    uint64_t part_words;
    skl_vector *chunks[2]; /* one is read into while the other is in use */
    double waited;         /* seconds in feed_take */

    /* The read that is going on. Each part is cut into pieces, which threads read independently. */
    skl_vector *target; /* NULL if there is none */
    uint64_t number, *words;
    uint64_t piece_length, pieces_per_part;
    size_t *piece_counts;
    thread_team team;
} feed;

/* A part gets at most max_records, which is the same on all ranks. Close the feed even after a
 * failure. */
bool feed_open(feed *self, skl_context *context, const reader *source, uint64_t max_records);
void feed_close(feed *self);

/* A chunk, laid out as layout.cl says, and valid until the next call. Reading chunk `next` starts
 * now, unless it is past the last. */
bool feed_take(feed *self, uint64_t number, uint64_t next, skl_vector **chunk);

#endif
