/* One interface to every list-mode format.
 *
 * A file is a run of blocks, each of which can be loaded by itself as an array of records of one
 * size. Nothing here communicates. To add a format, fill in a reader_format in a file of its own
 * and list it in reader.c. */
#ifndef OSEM_READER_H
#define OSEM_READER_H

#include "osem/files/npy.h"
#include "osem/files/rows.h"
#include "osem/scanner/scanner.h"

/* In the order of reader.c's list. */
#define READER_FORMAT_NAMES "npy|text|mmr|safir|castor|lmdat"

enum { READER_RECOGNISE = -1, READER_BLOCK_BYTES = 1 << 20, READER_MAX_BLOCKS = 1 << 22 };

/* How far the emission point moves for a difference in arrival times. */
#define MM_PER_PS 0.1499

typedef struct reader reader;

typedef enum { RECORD_PROMPT, RECORD_DELAYED, RECORD_TAG } record_kind;

typedef struct {
    const char *name;
    const char *endings[4]; /* up to a NULL */

    /* Optional. Whether the content is this format's. */
    bool (*recognise)(const input *file);

    /* Reads the header, and calls reader_set_records unless it lays out blocks by itself. */
    bool (*open)(reader *self);

    /* Optional; by default the records are the file's bytes. */
    bool (*load)(const reader *self, uint64_t block, void *records, size_t *count);

    /* Sets the time, in ms, if the record has one. Without this, every record is a prompt. */
    record_kind (*classify)(const uint8_t *record, int64_t *time);

    /* Optional. Sets time_origin, which is otherwise 0. */
    bool (*find_time_origin)(reader *self);

    /* Sets a prompt's ends and whichever other fields the format has. */
    bool (*decode)(const reader *self, const uint8_t *record, engine_event *event);

    /* Optional, for speed: whole events from every stride-th record. False leaves them to decode,
     * as it must if a coordinate is not finite. */
    bool (*decode_run)(const reader *self, const uint8_t *records, uint64_t stride, size_t count,
                       engine_event *events);
} reader_format;

/* Where each field of a CASToR record starts; 0 for one that is absent. */
typedef struct {
    size_t attenuation, scatter, randoms, normalisation, tof, pair_count, pairs;
    uint64_t max_pairs;
    double tof_range; /* in mm; 1 without time of flight */
} castor_layout;

/* Zeroed, it is closed. */
struct reader {
    const reader_format *format;
    input file; /* the one with the records */

    uint64_t data_offset, block_count;
    size_t record_size, block_capacity;
    uint64_t record_count; /* 0 if only loading the blocks can tell */
    bool only_prompts;
    skipped_lines skipped;
    key_damage damage; /* of its header */
    char *header_path; /* of a header that was found beside the file; otherwise NULL */

    /* A bit for each scanner_kind that can give the events their ends; 0 if they bring their own.
     * The hint completes "needs --scanner with". */
    unsigned scanner_kinds;
    const char *scanner_hint;
    char *default_scanner;
    const scanner *scanner;

    bool has_tof, has_attenuation, has_normalisation, has_additive;
    double tof_fwhm;             /* in ps; 0 if the file does not say */
    double tof_bin;              /* in ps; 0 if the times are not rounded to bins */
    double max_axial_difference; /* 0 for no limit */

    /* In seconds. A duration of 0 means that the file does not say, and is not calibrated. */
    double start, duration, calibration;
    double scan_start, scan_duration; /* the same before a frame narrows them */

    int64_t time_origin; /* the time in the records, in ms, from which a frame counts */

    union {
        npy_array npy;
        row_table text;
        castor_layout castor;
    } layout;
};

/* format is a place in READER_FORMAT_NAMES, or READER_RECOGNISE. Close the reader either way. */
bool reader_open(const char *path, int format, reader *self);
void reader_close(reader *self);

/* Before decoding. The scanner must outlive the reader, and may be of kind SCANNER_NONE. */
bool reader_set_scanner(reader *self, const scanner *machine);

/* Narrows start and duration to their part of a frame, and finds the time origin. */
bool reader_set_frame(reader *self, const double frame[2]);

/* records has room for block_capacity of them. */
bool reader_load(const reader *self, uint64_t block, void *records, size_t *count);

/* ---- For the formats -------------------------------------------------------------------- */

/* Records of one size fill the file from offset on. */
bool reader_set_records(reader *self, uint64_t offset, size_t record_size);
size_t reader_records_in(const reader *self, uint64_t block);

/* For records that are all prompts, start with a 32-bit time in ms, and number their crystals. */
void reader_expect_numbered_prompts(reader *self);
record_kind reader_classify_timed_prompt(const uint8_t *record, int64_t *time);

/* x1 y1 z1 x2 y2 z2, under their various titles. */
extern const wanted_columns end_point_columns;

extern const reader_format npy_format, text_format, mmr_format, safir_format, castor_format,
    lmdat_format;

#endif
