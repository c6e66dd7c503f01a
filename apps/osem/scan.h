/* The scan: the event file, its scanner, and the passes over its events. */
#ifndef OSEM_SCAN_H
#define OSEM_SCAN_H

#include "decode/decoder.h"
#include "settings.h"

typedef struct {
    uint64_t prompts, delayed;
    uint64_t used;  /* the prompts within the frame */
    double span[2]; /* the first and last time, in s as the frame counts; 0 without a frame */
} event_counts;

/* What the file holds before a chunk. */
typedef struct {
    record_tally records;
    uint64_t used;
} chunk_start;

/* Zeroed, it is closed. It points into itself, so it must not move. */
typedef struct {
    reader file;
    scanner machine;
    skl_context *context;
    decoder events;
    time_frame frame;

    /* What scan_read finds. */
    chunk_start *starts; /* one for each chunk, and one for the end */
    event_counts counts;
    uint64_t digest;      /* of the used events, if there is a --checkpoint */
    uint64_t time_origin; /* the time on the scanner's clock, in ms, from which the frame counts */
    bool frame_is_on_clock;                   /* against the format's custom */
    double reading_seconds, decoding_seconds; /* waiting for the file; the rest, but for the sink */
} scan;

/* Local. Reads the headers and the scanner, but no events. */
bool scan_open(scan *self, const settings *given);

/* The rest are collective, and fail on all ranks alike. */

void scan_close(scan *self);

/* Is given the used events, a chunk at a time, in the file's order. It is collective too. */
typedef bool event_sink(void *state, const decoded_events *chunk);

/* Once the reader has its scanner. The one pass that counts, checks and samples the events. That
 * none is used is a failure. */
bool scan_read(scan *self, skl_context *context, const settings *given, event_sink *sink,
               void *state);

/* Gives the same events again, from those chunks of the file that have any. */
bool scan_replay(scan *self, event_sink *sink, void *state);

/* The first rank gets the sample that the checks judge the scan by, and frees it. */
bool scan_sample(const scan *self, skl_pet_event **events, size_t *count);

#endif
