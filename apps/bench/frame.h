/* The parts of the frame that cases do not see. */
#ifndef BENCH_FRAME_H
#define BENCH_FRAME_H

#include "scaling.h"

typedef struct {
    const char *peers; /* names with commas between them, or NULL for the default */
    const char *parallelproj;
    double seconds; /* for timing one row */
} frame_settings;

typedef struct {
    double least, lower, median, upper; /* seconds; lower and upper are the quartiles */
    int samples;
} timing;

typedef struct {
    const char *name;
    uint64_t size;
    const bench_row *row;
    timing times[BENCH_MAX_SIDES];
    double copy_rate; /* of the device, in bytes read and written a second; 0 if not known */
    uint64_t peak_device_bytes, peak_host_bytes; /* the most on any rank */

    /* For a case that runs on more and more devices. Otherwise there are 0. */
    int devices;
    char transports[TRANSPORTS_CAPACITY];
    double speed_up; /* over one device; 0 if that run failed */
} result;

/* Collective. False if not even a context could be made; the case's own fate is in the report. */
bool frame_run(const frame_settings *settings, const bench_case *chosen, uint64_t size);

/* Whether a list with commas holds the first length characters of word. */
bool list_contains(const char *list, const char *word, size_t length);

/* Collective. Gives every side its turn in each round, for about that many seconds. */
bool time_sides(const bench_row *row, double seconds, timing *times);

/* The first rank prints the table as it grows, and writes the JSON at the end. A path of "-" puts
 * the JSON in the table's place. */
bool report_open(const char *json_path);
bool report_device(const skl_context *context);
void report_result(const result *measured);
void report_skip(const char *name, uint64_t size, const char *cause);
void report_failure(const char *name, uint64_t size, const char *cause);
int report_failure_count(void);
bool report_close(void);

#endif
