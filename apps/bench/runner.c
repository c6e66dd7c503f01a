#include "runner.h"

#include "common/job.h"
#include "current_case.h"
#include "data.h"
#include "report.h"
#include "scaling.h"
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const runner_settings *settings;
    const char *name;
    bench_job job;
    uint64_t peak_device_bytes, peak_host_bytes; /* on this rank, at bench_note_memory */
    double copy_rate;                            /* measured once, when a row first needs it */
    bool is_scaling;
    double one_device_seconds; /* of a scaling case */
} current;

/* ---- Peak memory ------------------------------------------------------------------------ */

/* Writing 5 to this file resets VmHWM. Where Linux refuses that, the peak stays that of the whole
 * process so far. */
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
    if (skl_counter(current.job.context, "peak_device_bytes", &current.peak_device_bytes) != SKL_OK)
        current.peak_device_bytes = 0;
    current.peak_host_bytes = host_peak();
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
    if (!time_sides(row, current.settings->seconds, measured.times))
        return false;

    bool needs_copy_rate = row->bytes > 0 && skl_device_count(current.job.context) == 1;
    if (needs_copy_rate && current.copy_rate == 0 &&
        !bench_copy_rate(current.job.context, &current.copy_rate))
        return false;
    measured.copy_rate = current.copy_rate;

    const uint64_t own_peaks[] = {current.peak_device_bytes, current.peak_host_bytes};
    uint64_t peaks[2];
    if (!BENCH_MPI_OK(MPI_Allreduce(own_peaks, peaks, 2, MPI_UINT64_T, MPI_MAX, job_ranks())))
        return false;
    measured.peak_device_bytes = peaks[0];
    measured.peak_host_bytes = peaks[1];
    if (current.is_scaling && !describe_scaling(&measured))
        return false;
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
    current.peak_device_bytes = current.peak_host_bytes = 0;

    current_case_begin(chosen->name, size);
    if (chosen->devices == ON_ONE_DEVICE && skl_device_count(context) > 1)
        report_skip(chosen->name, size, "it needs a job of one device");
    else
        (void)chosen->run(&current.job);
    current_case_end(context);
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

bool runner_run(const runner_settings *settings, const bench_case *chosen, uint64_t size)
{
    current.settings = settings;
    current.is_scaling = chosen->devices == ON_DOUBLING_DEVICES;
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
