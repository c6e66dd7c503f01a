/* Turns an event file's records into events, on the devices, a chunk at a time.
 *
 * A record is whatever the file stores: a prompt, a delayed event, a time tag or something else.
 * Each place for a record in a chunk is a slot. Loading a chunk finds the slots of each kind. Any
 * number of selections can then be decoded from it: the prompts or the delayed events, of any
 * frame. Every call is collective, and fails on all ranks alike. */
#ifndef OSEM_DECODER_H
#define OSEM_DECODER_H

#include "columns.h"
#include "functions.h"
#include "sampler.h"

typedef struct {
    const char *columns[TERM_COUNT]; /* NULL for one that is not given */
    bool flips_tof;
    bool tracks_times;  /* whether a selection may have a frame */
    bool keeps_records; /* on the devices, if they fit, so that the file is read only once */
    uint64_t memory;    /* the bytes of each device that a chunk should keep within; 0 for any */
} decoder_settings;

/* The loaded chunk. */
typedef struct {
    skl_vector *records;
    skl_vector *of_kind[RECORD_OTHER]; /* the slots of its prompts, and of its delayed events */
    skl_vector *terms[TERM_COUNT];     /* of its prompts, once a selection has needed them */
    record_totals before;              /* of the chunks before it */
} loaded_chunk;

/* Zeroed, it is closed. It must not move. */
typedef struct {
    decoder_settings settings;
    function_set functions;
    feed input;
    column columns[TERM_COUNT];
    sampler sample;

    scanner_sizes sizes;
    skl_vector *crystals, *sinogram, *ring_pairs, *addresses;
    skl_vector *slots;             /* a view of every slot's number */
    skl_vector *running_totals;    /* each slot's record_totals, if the decoder tracks times */
    skl_vector *no_terms;          /* stands for a column that is not used */
    skl_vector *outcomes;          /* a decode_outcome for each device */
    decode_outcome *host_outcomes; /* their copy on the host */
    skl_vector **kept; /* each chunk's records, once it has been read; NULL if none are kept */
    loaded_chunk chunk;
} decoder;

/* The reader must have its scanner, and outlive the decoder. Close the decoder even after a
 * failure. */
bool decoder_open(decoder *self, skl_context *context, const reader *source,
                  const decoder_settings *settings);
void decoder_close(decoder *self);

/* `totals` are those of the file before the chunk, and become those up to its end. Their times stay
 * 0 unless the decoder tracks times. `next` is as in feed_take. */
bool decoder_load(decoder *self, uint64_t number, uint64_t next, record_totals *totals);

typedef struct {
    record_kind kind;
    const time_frame *frame; /* NULL for any time */
    uint64_t first_index;    /* how many events it has selected from earlier chunks */
    bool is_sampled;         /* only one selection of a pass over the file may be */
} event_selection;

/* Block vectors with the same cuts. An event lies on the device that had its record. */
typedef struct {
    skl_vector *events;
    skl_vector *crystals; /* uint2: rows of the scanner's table, or UINT32_MAX for mere points */
    skl_vector *framed;   /* their slots, if they were selected by their times; otherwise NULL */
} decoded_events;

/* The selected events of the loaded chunk, in the file's order. The columns, which cover the
 * chunk, apply to prompts alone. The first bad event is a failure that names it. Free the result
 * either way. */
bool decoder_decode(decoder *self, const event_selection *wanted, decoded_events *result);
void decoded_events_free(decoded_events *self);

/* How many events decoder_decode would give. */
bool decoder_count(decoder *self, const event_selection *wanted, uint64_t *count);

typedef struct {
    uint32_t prompt; /* among those of the loaded chunk */
    float additive;
} numbered_term;

/* A new vector with a numbered_term for each of these prompts. The decoder must track times. */
bool decoder_number_terms(decoder *self, const decoded_events *prompts, skl_vector **terms);

/* Adds the events' hashes to a digest. Each hash is seeded with its event's index, so the digest
 * depends on the events and on their order, but not on the chunks or the ranks. */
bool decoder_digest(decoder *self, skl_vector *events, uint64_t first_index, uint64_t *digest);

/* For decoder.c, from faults.c. Local: describes the fault of an event of the loaded chunk. */
bool decoder_fail(const decoder *self, record_kind kind, const record_fault *fault);

#endif
