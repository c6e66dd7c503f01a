#include "report.h"

#include "common/job.h"
#include "common/json.h"
#include "common/output.h"
#include "peers.h"

#include <inttypes.h>
#include <string.h>

enum { JSON_VERSION = 1 };

static struct {
    bool table;     /* this rank prints it */
    bool described; /* report_device has written the heading */
    output file;
    FILE *json; /* NULL if there is none, and on all ranks but the first */
    int rows, failures;
    double copy_rate;
} report;

/* ---- JSON ------------------------------------------------------------------------------- */

/* Write errors stick to the stream, and are found when it is closed. */
#define JSON(...) ((void)fprintf(report.json, __VA_ARGS__))

static void json_text(const char *key, const char *text)
{
    JSON("\"%s\": ", key);
    json_write_string(report.json, text);
    JSON(", ");
}

static void json_start_row(const char *name, uint64_t size, const char *status)
{
    JSON("%s\n  {", report.rows++ > 0 ? "," : "");
    json_text("case", name);
    json_text("status", status);
    JSON("\"size\": %" PRIu64, size);
}

static double copy_share(const result *measured)
{
    if (measured->copy_rate == 0)
        return 0;
    return measured->row->bytes / measured->times[0].median / measured->copy_rate;
}

static void json_result(const result *measured)
{
    json_start_row(measured->name, measured->size, "measured");
    if (copy_share(measured) > 0)
        JSON(", \"copy_share\": %.4g", copy_share(measured));
    if (measured->devices > 0)
        JSON(", \"devices\": %d, \"transport\": \"%s\", \"speed_up\": %.4g", measured->devices,
             measured->transports, measured->speed_up);
    JSON(", \"peak_device_bytes\": %" PRIu64 ", \"peak_host_bytes\": %" PRIu64 ", \"sides\": [",
         measured->peak_device_bytes, measured->peak_host_bytes);
    for (int side = 0; side < measured->row->side_count; side++) {
        const timing *time = &measured->times[side];
        JSON("%s\n    {", side > 0 ? "," : "");
        const char *name = measured->row->sides[side].name;
        json_text("name", name);
        if (peer_version(name))
            json_text("version", peer_version(name));
        if (peer_form(name))
            json_text("form", peer_form(name));
        JSON("\"median\": %.6g, \"lower_quartile\": %.6g, \"upper_quartile\": %.6g, "
             "\"least\": %.6g, \"samples\": %d, \"ratio\": %.4g}",
             time->median, time->lower, time->upper, time->min, time->samples,
             measured->times[0].median / time->median);
    }
    JSON("]}");
}

/* ---- Table ------------------------------------------------------------------------------ */

static void print_label(const char *name, uint64_t size)
{
    if (size >= 1024 && (size & (size - 1)) == 0)
        printf("%-18s %8s%d", name, "2^", __builtin_ctzll(size));
    else
        printf("%-18s %10" PRIu64, name, size);
}

static void print_time(const timing *time)
{
    bool micro = time->median < 1e-3;
    printf(" %9.2f %s %5.1f%%", time->median * (micro ? 1e6 : 1e3), micro ? "us" : "ms",
           100 * (time->upper - time->lower) / time->median);
}

static void print_result(const result *measured)
{
    print_label(measured->name, measured->size);
    print_time(&measured->times[0]);
    if (copy_share(measured) > 0)
        printf(" %4.0f%%", 100 * copy_share(measured));
    else
        printf(" %5s", "-");
    printf(" %6" PRIu64 " %6" PRIu64, measured->peak_device_bytes >> 20,
           measured->peak_host_bytes >> 20);
    if (measured->devices > 0)
        printf("  on %d device%s: speed-up %.2f, transport %s", measured->devices,
               measured->devices > 1 ? "s" : "", measured->speed_up, measured->transports);
    for (int side = 1; side < measured->row->side_count; side++) {
        if (side > 1)
            printf("\n%69s", "");
        const char *name = measured->row->sides[side].name;
        printf("  %-15s", name);
        print_time(&measured->times[side]);
        printf(" %6.3f", measured->times[0].median / measured->times[side].median);
        if (peer_version(name))
            printf("  %s", peer_version(name));
        if (peer_form(name))
            printf(" (%s)", peer_form(name));
    }
    printf("\n");
}

/* ---- Both ------------------------------------------------------------------------------- */

bool report_open(const char *json_path)
{
    if (job_rank() != 0)
        return true;
    report.table = !json_path || strcmp(json_path, "-") != 0;
    if (!report.table)
        report.json = stdout;
    else if (json_path && output_open(&report.file, json_path))
        report.json = report.file.stream;
    return report.json || !json_path;
}

/* MPI libraries go on from their version to how they were built, after a comma or on more lines. */
static void note_mpi_version(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    if (MPI_Get_library_version(version, &length) == MPI_SUCCESS)
        bench_note_version("mpi", "%.*s", (int)strcspn(version, ",\n"), version);
}

bool report_device(const skl_context *context)
{
    const char *name = NULL, *driver = NULL, *tuning = NULL;
    if (!skelter_ok(skl_device_property(context, 0, "name", &name)) ||
        !skelter_ok(skl_device_property(context, 0, "driver", &driver)) ||
        !skelter_ok(skl_device_property(context, 0, "tuning", &tuning)))
        return false;
    report.described = true;
    note_mpi_version();
    bench_note_version("opencl", "driver %s", driver);
    if (report.table) {
        printf("%s, driver %s, tuning %s; ranks: %d, devices: %d\n", name, driver, tuning,
               job_size(), skl_device_count(context));
        printf("%-18s %10s %12s %6s %5s %6s %6s  %-15s %12s %6s %6s  %s\n", "case", "size",
               "Skelter", "spread", "copy", "device", "host", "peer", "time", "spread", "ratio",
               "version");
    }
    if (report.json) {
        JSON("{\"format\": \"skelter-bench\", \"version\": %d, ", JSON_VERSION);
        json_text("skelter", skl_version());
        json_text("device", name);
        json_text("driver", driver);
        json_text("tuning", tuning);
        JSON("\"ranks\": %d, \"devices\": %d, \"rows\": [", job_size(), skl_device_count(context));
    }
    return true;
}

void report_result(const result *measured)
{
    report.copy_rate = measured->copy_rate;
    if (report.table)
        print_result(measured);
    if (report.json)
        json_result(measured);
    peers_forget_forms();
    (void)fflush(stdout);
}

static void report_cause(const char *name, uint64_t size, const char *status, const char *cause)
{
    if (report.table) {
        print_label(name, size);
        printf("  %s: %s\n", status, cause);
    }
    if (report.json) {
        json_start_row(name, size, status);
        JSON(", ");
        json_text("cause", cause);
        JSON("\"sides\": []}");
    }
    peers_forget_forms();
    (void)fflush(stdout);
}

void report_skip(const char *name, uint64_t size, const char *cause)
{
    report_cause(name, size, "skipped", cause);
}

void report_failure(const char *name, uint64_t size, const char *cause)
{
    report.failures++;
    report_cause(name, size, "failed", cause);
}

int report_failure_count(void)
{
    return report.failures;
}

bool report_close(void)
{
    if (!report.described) {
        output_discard(&report.file);
        return true;
    }
    if (report.table && report.copy_rate > 0)
        printf("A copy on the device reads and writes %.1f GB/s.\n", report.copy_rate / 1e9);
    if (report.json && report.copy_rate > 0)
        JSON("\n], \"copy_bytes_per_second\": %.6g}\n", report.copy_rate);
    else if (report.json)
        JSON("\n]}\n");
    return output_commit(&report.file);
}
