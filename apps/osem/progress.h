/* What the first rank tells the user while the work goes on. On other ranks these do nothing. */
#ifndef OSEM_PROGRESS_H
#define OSEM_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* A line on standard output; or one on standard error, which the report lists too. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* A bar with the time left on a terminal, and a plain line now and then in a log. */
typedef struct {
    const char *label;
    uint64_t done_before; /* by an earlier run, so it says nothing about the pace */
    double started, shown;
    bool terminal;
} progress;

progress progress_start(const char *label, uint64_t done_before);
void progress_update(progress *self, uint64_t done, uint64_t total);

/* Moves off an unfinished bar, so that something else can be printed. */
void progress_interrupt(void);

#endif
