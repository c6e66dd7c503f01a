/* What a rank records of its own work: counters, a log and, on request, a timeline. */
#ifndef BASE_MONITOR_H
#define BASE_MONITOR_H

#include "base/text.h"

typedef enum {
    BYTES_TO_DEVICE,
    BYTES_TO_HOST,
    BYTES_SENT,
    KERNEL_LAUNCHES,
    KERNEL_BUILDS,
    CACHE_HITS,
    PEAK_DEVICE_BYTES,
    COLLECTIVES,
    COUNTER_COUNT
} counter_id;

/* A track is a row of the timeline. Device d of a rank has track d + 1. */
enum { HOST_TRACK = 0 };

typedef struct {
    uint64_t counters[COUNTER_COUNT];
    uint64_t device_bytes; /* held now, by all of the rank's devices */
    int rank;
    bool warns, logging, tracing;
    uint64_t origin; /* the clock at the timeline's 0 */
    text timeline;   /* events in Chrome's trace format, each led by a comma */
    bool timeline_full;
} monitor;

skl_status monitor_counter(const monitor *watched, const char *name, uint64_t *value);

/* Prints a line if log=info. */
void monitor_log(const monitor *watched, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints a warning unless log=quiet. If all ranks have the same warning, call it on one only. */
void monitor_warn(const monitor *watched, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Monotonic, in nanoseconds. */
uint64_t monitor_clock(void);

void monitor_name_track(monitor *watched, int track, const char *name);

/* Adds a span to the timeline, from two readings of monitor_clock. `bytes` is shown unless 0. */
void monitor_record(monitor *watched, int track, const char *category, const char *name,
                    uint64_t start, uint64_t end, uint64_t bytes);

/* A span of host time. Without a timeline, neither reads the clock. */
static inline uint64_t span_start(const monitor *watched)
{
    return watched->tracing ? monitor_clock() : 0;
}

static inline void span_end(monitor *watched, const char *category, const char *name,
                            uint64_t start)
{
    if (watched->tracing)
        monitor_record(watched, HOST_TRACK, category, name, start, monitor_clock(), 0);
}

#endif
