/* The life of one case: its context, its resources and its failures. */
#include "frame.h"

#include "common/job.h"
#include "data.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct cleanup {
    void (*release)(void *resource);
    void *resource;
    struct cleanup *next;
} cleanup;

static struct {
    const frame_settings *settings;
    const char *name;
    bench_job job;
    cleanup *before_finalize, *after_finalize;
    uint64_t peaks[2]; /* device, host */
    double copy_rate;
    bool is_scaling;
    double one_device_seconds;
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
    report_failure(current.name, current.job.size, failure_message());
    return false;
}

bool bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(format, arguments);
    va_end(arguments);
    if (current.job.ranks > 1) {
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

bool bench_succeeded(skl_status status)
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

/* Where Linux refuses, the peak stays that of the whole process so far. */
static void reset_host_peak(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (control) {
        (void)fputs("5", control);
        (void)fclose(control);
    }
}

static uint64_t host_peak(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;
    uint64_t bytes = 0;
    char line[256];
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = strtoull(line + strlen(key), NULL, 10) * 1024;
    (void)fclose(status);
    return bytes;
}

void bench_note_memory(void)
{
    if (skl_counter(current.job.context, "peak_device_bytes", &current.peaks[0]) != SKL_OK)
        current.peaks[0] = 0;
    current.peaks[1] = host_peak();
}

/* ---- Comparing -------------------------------------------------------------------------- */

bool list_contains(const char *list, const char *word, size_t length)
{
    while (*list) {
        size_t entry = strcspn(list, ",");
        if (entry == length && strncmp(list, word, length) == 0)
            return true;
        list += entry + (list[entry] == ',');
    }
    return false;
}

bool bench_wants_peer(const char *name)
{
    if (current.is_scaling)
        return false;
    if (current.settings->peers)
        return list_contains(current.settings->peers, name, strlen(name));

    /* On a GPU it is far behind the vendor's library, and its builds take most of the run. */
    return strcmp(name, "boost") != 0 || !bench_on_gpu(current.job.context);
}

static bool describe_scaling(result *measured)
{
    measured->devices = skl_device_count(current.job.context);
    if (measured->devices == 1)
        current.one_device_seconds = measured->times[0].median;
    measured->speed_up = current.one_device_seconds / measured->times[0].median;
    return list_transports(current.job.context, measured->transports);
}

bool bench_compare(const bench_row *row)
{
    result measured = {
        .name = row->name ? row->name : current.name, .size = current.job.size, .row = row};
    BENCH_TRY(time_sides(row, current.settings->seconds, measured.times));

    bool has_ceiling = row->bytes > 0 && skl_device_count(current.job.context) == 1;
    if (has_ceiling && current.copy_rate == 0)
        BENCH_TRY(bench_copy_rate(current.job.context, &current.copy_rate));
    measured.copy_rate = current.copy_rate;

    uint64_t peaks[2];
    BENCH_MPI(MPI_Allreduce(current.peaks, peaks, 2, MPI_UINT64_T, MPI_MAX, job_ranks()));
    measured.peak_device_bytes = peaks[0];
    measured.peak_host_bytes = peaks[1];
    BENCH_TRY(!current.is_scaling || describe_scaling(&measured));
    report_result(&measured);
    return true;
}

/* A context of its own keeps a case's pooled buffers and device faults from the next one. */
static bool run_case(const bench_case *chosen, uint64_t size, const char *options)
{
    skl_context *context = NULL;
    reset_host_peak();
    if (!skelter_ok(skl_init(job_ranks(), options, &context)))
        return false;
    current.name = chosen->name;
    current.job = (bench_job){context, size, job_size(), current.settings->parallelproj};
    memset(current.peaks, 0, sizeof current.peaks);

    int failures = report_failure_count();
    if (chosen->reach == ON_ONE_DEVICE && skl_device_count(context) > 1)
        report_skip(chosen->name, size, "it needs a job of one device");
    else
        (void)chosen->run(&current.job);

    release_all(&current.before_finalize);
    skl_status status = skl_finalize(context);
    if (report_failure_count() == failures)
        (void)bench_succeeded(status);
    release_all(&current.after_finalize);
    return true;
}

static bool run_on_devices(const skl_context *whole, int devices, const bench_case *chosen,
                           uint64_t size)
{
    subjob part;
    bool ok = subjob_begin(whole, devices, &part) &&
              (part.ranks == MPI_COMM_NULL || run_case(chosen, size, part.options));
    return all_ok(subjob_end(&part) && ok);
}

bool frame_run(const frame_settings *settings, const bench_case *chosen, uint64_t size)
{
    current.settings = settings;
    current.is_scaling = chosen->reach == ON_MORE_AND_MORE;
    if (!current.is_scaling)
        return run_case(chosen, size, "errors=defer");

    /* This context only says which rank has which devices. */
    skl_context *whole = NULL;
    if (!skelter_ok(skl_init(MPI_COMM_WORLD, "errors=return log=quiet", &whole)))
        return false;
    int all = skl_device_count(whole);
    bool ok = true;
    current.one_device_seconds = 0;
    for (int devices = 1; ok && devices < 2 * all; devices *= 2)
        ok = run_on_devices(whole, devices < all ? devices : all, chosen, size);
    return skelter_ok(skl_finalize(whole)) && ok;
}
