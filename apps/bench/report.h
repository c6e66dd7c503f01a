/* The results, as a table and as a JSON file. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "bench.h"

enum { TRANSPORTS_CAPACITY = 16 };

typedef struct {
    double min, lower, median, upper; /* seconds; lower and upper are the quartiles */
    int samples;
} timing;

typedef struct {
    const char *name;
    uint64_t size;
    const bench_row *row;
    timing times[BENCH_MAX_SIDES];
    double copy_rate; /* of the device, in bytes read and written a second; 0 if not known */
    uint64_t peak_device_bytes, peak_host_bytes; /* the maximum over the ranks */

    /* For a scaling case. In any other, `devices` is 0. */
    int devices;
    char transports[TRANSPORTS_CAPACITY];
    double speed_up; /* over one device; 0 if that run failed */
} result;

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
