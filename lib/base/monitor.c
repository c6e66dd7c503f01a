#include "base/monitor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* About two million events a rank. */
enum { TIMELINE_LIMIT = 256 << 20 };

static const char *const counter_names[COUNTER_COUNT] = {
    [BYTES_TO_DEVICE] = "bytes_to_device",
    [BYTES_TO_HOST] = "bytes_to_host",
    [BYTES_SENT] = "bytes_sent",
    [KERNEL_LAUNCHES] = "kernel_launches",
    [KERNEL_BUILDS] = "kernel_builds",
    [CACHE_HITS] = "cache_hits",
    [PEAK_DEVICE_BYTES] = "peak_device_bytes",
    [COLLECTIVES] = "collectives",
};

skl_status monitor_counter(const monitor *watched, const char *name, uint64_t *value)
{
    for (counter_id id = 0; id < COUNTER_COUNT; id++)
        if (strcmp(name, counter_names[id]) == 0) {
            *value = watched->counters[id];
            return SKL_OK;
        }
    return unknown_name("counter", name, counter_names, COUNTER_COUNT);
}

/* In one call, so that the lines of several ranks do not mix. */
__attribute__((format(printf, 2, 0))) static void print_line(const char *source, const char *format,
                                                             va_list arguments)
{
    char line[1024];
    (void)vsnprintf(line, sizeof line, format, arguments);
    (void)fprintf(stderr, "skelter: %s: %s\n", source, line);
}

void monitor_log(const monitor *watched, const char *format, ...)
{
    if (!watched->logging)
        return;
    char rank[32];
    (void)snprintf(rank, sizeof rank, "rank %d", watched->rank);
    va_list arguments;
    va_start(arguments, format);
    print_line(rank, format, arguments);
    va_end(arguments);
}

void monitor_warn(const monitor *watched, const char *format, ...)
{
    if (!watched->warns)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_line("warning", format, arguments);
    va_end(arguments);
}

uint64_t monitor_clock(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return 0;
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* A character that JSON would have to escape becomes a question mark. */
static void add_json_string(text *to, const char *string)
{
    text_add(to, "\"");
    for (; *string; string++) {
        bool is_plain = *string >= ' ' && *string <= '~' && *string != '"' && *string != '\\';
        text_append(to, is_plain ? string : "?", 1);
    }
    text_add(to, "\"");
}

void monitor_name_track(monitor *watched, int track, const char *name)
{
    if (!watched->tracing)
        return;
    text *to = &watched->timeline;
    if (track == HOST_TRACK)
        text_format(to,
                    ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"tid\":0,"
                    "\"args\":{\"name\":\"rank %d\"}}",
                    watched->rank, watched->rank);
    text_format(to,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,"
                "\"args\":{\"name\":",
                watched->rank, track);
    add_json_string(to, name);
    text_add(to, "}}");
}

/* Printed from integers, since %f would follow the program's locale. */
static void add_microseconds(text *to, const char *key, uint64_t nanoseconds)
{
    text_format(to, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / 1000, nanoseconds % 1000);
}

void monitor_record(monitor *watched, int track, const char *category, const char *name,
                    uint64_t start, uint64_t end, uint64_t bytes)
{
    text *to = &watched->timeline;
    if (watched->timeline_full)
        return;
    watched->timeline_full = to->length > TIMELINE_LIMIT;
    text_format(to,
                ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"cat\":\"%s\",\"name\":", watched->rank,
                track, category);
    add_json_string(to, watched->timeline_full ? "timeline full: later events are left out" : name);
    add_microseconds(to, "ts", start > watched->origin ? start - watched->origin : 0);
    add_microseconds(to, "dur", end > start ? end - start : 0);
    if (bytes > 0)
        text_format(to, ",\"args\":{\"bytes\":%" PRIu64 "}", bytes);
    text_add(to, "}");
}
