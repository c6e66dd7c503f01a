/* The scan: the event file, its scanner, and the passes over its events.
 *
 * The first pass, scan_read, decodes the whole file a chunk at a time. It counts, checks and
 * samples the events, and notes what the file holds before each chunk. With that index, later
 * passes start at any chunk and skip those without wanted events. They are needed for each of
 * several frames, for the estimate of scatter, and for each update if the events do not fit on the
 * devices. */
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
    record_totals records;
    uint64_t used;
} chunk_start;

/* The part of the scan that gives one image: one of --frames, or else all events that are used. */
typedef struct {
    time_frame frame;
    uint64_t prompts;
    uint64_t delayed;                /* counted for --estimate-randoms alone */
    uint64_t first_chunk, end_chunk; /* the chunks that can hold its prompts */
} scan_part;

/* Receives the events of a pass, a chunk at a time and in the file's order. It is collective, and
 * may change the events. */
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
    bool frame_is_on_clock; /* --frame is on the scanner's clock: see frame_fits_clock */
    double reading_seconds, decoding_seconds; /* waiting for the file; the rest, but for the sink */
} scan;

/* Local. Reads the headers and the scanner, but no events. */
bool scan_open(scan *self, const settings *given);

/* The rest are collective, and fail on all ranks alike. */

void scan_close(scan *self);

/* The first pass, for which the reader must have its scanner. The sink, unless NULL, gets the
 * events that are used. It fails if there are none. */
bool scan_read(scan *self, skl_context *context, const settings *given, event_sink *sink,
               void *state);

/* Local. Chooses the part that scan_replay gives. At first that is part 0. */
bool scan_choose_part(scan *self, uint32_t part);

/* Gives the chosen part's prompts again, from the devices if they have kept the records. */
bool scan_replay(scan *self, event_sink *sink, void *state);

/* The first rank gets the sample that the checks judge the scan by, and frees it. */
bool scan_sample(const scan *self, skl_pet_event **events, size_t *count);

#endif
