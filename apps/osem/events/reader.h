/* One interface to every list-mode format.
 *
 * A reader understands a file's header, and loads any stretch of the file as an array of records of
 * one size. What a record means is the devices' to find out: see decode/kernels/formats.cl. Nothing
 * here communicates. To add a format, fill in a reader_format in a file of its own and list it in
 * reader.c; if its records have a new encoding, add that to classify.cl and formats.cl. */
#ifndef OSEM_READER_H
#define OSEM_READER_H

#include "layout.h"
#include "osem/files/npy.h"
#include "osem/files/rows.h"
#include "osem/orientation.h"
#include "osem/scanner/scanner.h"

/* In the order of reader.c's list. */
#define READER_FORMAT_NAMES "npy|text|mmr|safir|castor|lmdat"

enum { READER_RECOGNISE = -1 };

/* The optional fields of YRT-PET's records, which its files do not announce. The index of each
 * name is the sum of its bits. */
#define LMDAT_FIELD_NAMES "none|tof|randoms|tof,randoms"
enum { LMDAT_TOF = 1, LMDAT_RANDOMS = 2 };

/* What the user says of a file. */
typedef struct {
    int format;          /* an index into READER_FORMAT_NAMES, or READER_RECOGNISE */
    int lmdat_fields;    /* LMDAT_TOF and LMDAT_RANDOMS */
    double lmdat_window; /* the width of the coincidence window in ps; 0 to estimate it */
} reader_request;

/* How far the emission point moves for 1 ps between the arrivals: half the speed of light. */
#define MM_PER_PS 0.1499

typedef struct reader reader;

typedef struct {
    const char *name;
    const char *endings[4]; /* up to a NULL */

    /* Optional. Whether the content is this format's. */
    bool (*recognise)(const input *file);

    /* Reads the header, and sets the layout and the length. */
    bool (*open)(reader *self);

    /* Optional, and as reader_load; by default the records are the file's bytes. */
    bool (*load)(const reader *self, uint64_t first, uint64_t end, void *records, size_t *count);
} reader_format;

/* Zeroed, it is closed. */
struct reader {
    reader_request request;
    const reader_format *format;
    input file; /* the one with the records */

    /* Lengths and positions in the file count records. A text's rows differ in length, so there
     * they count bytes, and no record is shorter than min_record_length. */
    uint64_t length, min_record_length;
    uint64_t data_offset; /* in bytes */
    record_layout layout; /* of a loaded record */
    bool has_delayed, has_times;
    /* Time frames count from the first time tag, as the scanner's clock need not start at 0. */
    bool counts_from_first_time;
    skipped_lines skipped;
    key_damage damage;    /* of its header */
    char *header_path;    /* of a header that was found beside the file; otherwise NULL */
    bool header_is_input; /* the user named an mMR's header, and not its words */
    orientation position; /* of the patient; the scanner's axes if no header gives one */

    /* If the records name crystals, a bit for each scanner_kind that can give their positions. 0 if
     * the records have coordinates. The hint completes the message "needs --scanner with". */
    unsigned scanner_kinds;
    const char *scanner_hint;
    char *default_scanner;
    const scanner *scanner;

    bool has_tof, has_attenuation, has_normalisation, has_additive;
    double tof_fwhm;             /* in ps; 0 if the file does not say */
    double tof_bin;              /* in ps; 0 if the times are not rounded to bins */
    double tof_range;            /* the coincidence window in mm; 1 without TOF */
    double max_axial_difference; /* 0 for no limit */

    /* In seconds. A duration of 0 means that the file does not say. A calibration of 0 means that
     * the image stays in counts. */
    double start, duration, calibration;
    double scan_start, scan_duration; /* the same before a time frame narrows them */

    union {
        npy_array npy;
        row_table text;
    } table;
};

/* Close the reader whether or not this succeeds. */
bool reader_open(const char *path, reader_request request, reader *self);
void reader_close(reader *self);

/* Before decoding. The scanner must outlive the reader, and may be of kind SCANNER_NONE. */
bool reader_set_scanner(reader *self, const scanner *machine);

/* The timing resolution in ps, widened by the file's time bins. It is based on `given`, or on
 * the file's own resolution if that is 0. */
double reader_timing_fwhm(const reader *self, double given);

/* Narrows `start` and `duration` to the part of the scan that lies in a time frame. */
bool reader_set_frame(reader *self, const double frame[2]);

/* Loads the records that start from position `first` to before `end`. `records` must have room
 * for as many as can start there. Several threads may call this at once. */
bool reader_load(const reader *self, uint64_t first, uint64_t end, void *records, size_t *count);

/* ---- For the formats, in records.c ------------------------------------------------------ */

/* Says that records of one size fill the file from `offset` on, and sets the length. Fails if
 * the last one is incomplete. */
bool reader_set_records(reader *self, uint64_t offset, size_t record_size);

/* For records that are all prompts, start with a 32-bit time in ms, and number their crystals. */
void reader_expect_numbered_prompts(reader *self);

/* x1 y1 z1 x2 y2 z2, under their various titles. */
extern const wanted_columns end_point_columns;

extern const reader_format npy_format, text_format, mmr_format, safir_format, castor_format,
    lmdat_format;

#endif
