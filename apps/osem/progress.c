#include "progress.h"

#include "common/job.h"
#include "common/job_warnings.h"
#include "terminal.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BAR_WIDTH = 30 };

static const double bar_interval = 0.1;

/* Lines in a log come further apart as the run grows longer. */
static const double shortest_line_interval = 2;
static const double longest_line_interval = 60;

static bool bar_is_open;

void progress_interrupt(void)
{
    if (bar_is_open)
        putchar('\n');
    bar_is_open = false;
    (void)fflush(stdout);
}

void say(const char *format, ...)
{
    if (job_rank() != 0)
        return;
    progress_interrupt();
    va_list arguments;
    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    (void)fflush(stdout);
}

void warn(const char *format, ...)
{
    progress_interrupt();
    char line[FAILURE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    job_warn("%s", line);
}

progress progress_start(const char *label, uint64_t done_before)
{
    const char *kind = getenv("TERM");
    bool terminal = job_rank() == 0 && !(kind && strcmp(kind, "dumb") == 0) && user_has_terminal();
    double now = MPI_Wtime();
    return (progress){label, done_before, now, now, terminal};
}

static void format_duration(double seconds, char *text, size_t size)
{
    long whole = lround(fmin(seconds, 1e9));
    if (seconds < 10)
        (void)snprintf(text, size, "%.1f s", seconds);
    else if (whole < 120)
        (void)snprintf(text, size, "%ld s", whole);
    else
        (void)snprintf(text, size, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

void progress_update(progress *self, uint64_t done, uint64_t total)
{
    double now = MPI_Wtime();
    double elapsed = now - self->started;
    double interval = self->terminal
                          ? bar_interval
                          : fmin(fmax(elapsed / 4, shortest_line_interval), longest_line_interval);
    bool finished = done == total;
    if (job_rank() != 0 || done <= self->done_before || (!finished && now - self->shown < interval))
        return;
    self->shown = now;

    char time[32];
    double left = elapsed * (double)(total - done) / (double)(done - self->done_before);
    format_duration(finished ? elapsed : left, time, sizeof time);
    double share = (double)done / (double)total;
    if (self->terminal) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        printf("\r\033[K%-14s [%-*s] ", self->label, BAR_WIDTH, bar);
    } else {
        printf("%s: ", self->label);
    }
    printf(finished ? "%d%% in %s" : "%d%%, %s left", (int)(100 * share), time);
    bar_is_open = self->terminal && !finished;
    if (!bar_is_open)
        putchar('\n');
    (void)fflush(stdout);
}
