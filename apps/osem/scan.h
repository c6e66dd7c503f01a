/* The scan: the event file, its scanner, and the passes over its events. */
#ifndef OSEM_SCAN_H
#define OSEM_SCAN_H

#include "decode/decoder.h"
#include "settings.h"

typedef struct {
    uint64_t prompts, delayed;
    uint64_t used;  /* the prompts within the frame */
    bool has_times; /* they were asked for, and the file has some */
    double span[2]; /* the first and the last, in s as the frame counts */
} event_counts;

/* What the file holds before a chunk. */
typedef struct {
    record_tally records;
    uint64_t used;
} chunk_start;

/* The events of one of --frames, or else all that are used. */
typedef struct {
    time_frame frame;
    uint64_t prompts;
    uint64_t delayed;                /* counted for --estimate-randoms alone */
    uint64_t first_chunk, end_chunk; /* no other has any of its prompts */
} scan_part;

/* Is given events, a chunk at a time, in the file's order. It is collective, and may change them.
 */
typedef bool event_sink(void *state, const decoded_events *chunk);

/* Zeroed, it is closed. It points into itself, so it must not move. */
typedef struct {
    reader file;
    scanner machine;
    skl_context *context;
    decoder events;
    time_frame frame; /* of the used events */
    bool has_frame;

    /* Optional, and set before scan_read, which gives it all delayed events of the file. */
    event_sink *delayed_sink;
    void *delayed_state;

    /* What scan_read finds. */
    scan_part *parts;
    uint32_t part_count, chosen_part;
    chunk_start *starts; /* one for each chunk, and one for the end */
    event_counts counts;
    uint64_t digest;         /* of the used events, if there is a --checkpoint */
    uint64_t delayed_digest; /* likewise, of those that delayed_sink gets */
    uint64_t time_origin; /* the time on the scanner's clock, in ms, from which the frame counts */
    bool frame_is_on_clock;                   /* against the format's custom */
    double reading_seconds, decoding_seconds; /* waiting for the file; the rest, but for the sink */
} scan;

/* Local. Reads the headers and the scanner, but no events. */
bool scan_open(scan *self, const settings *given);

/* The rest are collective, and fail on all ranks alike. */

void scan_close(scan *self);

/* Once the reader has its scanner. The one pass that counts, checks and samples the events. The
 * sink, unless NULL, gets those that are used. That there are none is a failure. */
bool scan_read(scan *self, skl_context *context, const settings *given, event_sink *sink,
               void *state);

/* Local. At first it is part 0. */
bool scan_choose_part(scan *self, uint32_t part);

/* Gives the chosen part's prompts again, from the devices if they have kept the records. */
bool scan_replay(scan *self, event_sink *sink, void *state);

/* The first rank gets the sample that the checks judge the scan by, and frees it. */
bool scan_sample(const scan *self, skl_pet_event **events, size_t *count);

#endif
