#include "current_case.h"

#include "common/job.h"
#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct cleanup {
    void (*release)(void *resource);
    void *resource;
    struct cleanup *next;
} cleanup;

static struct {
    const char *name;
    uint64_t size;
    int earlier_failures; /* of the cases before it */
    cleanup *before_finalize, *after_finalize;
} current;

/* ---- Failure ---------------------------------------------------------------------------- */

static void describe(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
static void describe(const char *format, va_list arguments)
{
    char cause[FAILURE_CAPACITY] = "";
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    failure_describe("%s", cause);
}

static bool note_failure(void)
{
    report_failure(current.name, current.size, failure_message());
    return false;
}

bool bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(format, arguments);
    va_end(arguments);
    if (job_size() > 1) {
        (void)fprintf(stderr, "skelter-bench: %s, rank %d: %s\n", current.name, job_rank(),
                      failure_message());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return note_failure();
}

bool bench_check(bool condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(format, arguments);
    va_end(arguments);
    return all_ok(condition) || note_failure();
}

bool bench_ok(skl_status status)
{
    return skelter_ok(status) || note_failure();
}

/* ---- Resources -------------------------------------------------------------------------- */

static bool push(cleanup **list, void (*release)(void *resource), void *resource)
{
    cleanup *entry = malloc(sizeof *entry);
    if (!entry) {
        release(resource);
        bench_fail("out of host memory");
        return false;
    }
    *entry = (cleanup){release, resource, *list};
    *list = entry;
    return true;
}

static void release_all(cleanup **list)
{
    while (*list) {
        cleanup *entry = *list;
        *list = entry->next;
        entry->release(entry->resource);
        free(entry);
    }
}

bool bench_defer(void (*release)(void *resource), void *resource)
{
    return push(&current.before_finalize, release, resource);
}

void *bench_allocate(size_t bytes)
{
    void *memory = allocate(bytes, 1, current.name);
    if (!memory) {
        bench_fail("%s", failure_message());
        return NULL;
    }
    return push(&current.after_finalize, free, memory) ? memory : NULL;
}

/* ---- Beginning and ending --------------------------------------------------------------- */

void current_case_begin(const char *name, uint64_t size)
{
    current.name = name;
    current.size = size;
    current.earlier_failures = report_failure_count();
}

void current_case_end(skl_context *context)
{
    release_all(&current.before_finalize);
    skl_status status = skl_finalize(context);
    /* After a failure, finalizing would mostly report the same one again. */
    if (report_failure_count() == current.earlier_failures)
        (void)bench_ok(status);
    release_all(&current.after_finalize);
}
