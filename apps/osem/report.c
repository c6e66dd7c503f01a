#include "report.h"

#include "common/job.h"
#include "common/job_warnings.h"
#include "common/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { REPORT_VERSION = 1 };

static bool describe_own_devices(const skl_context *context, char **text, size_t *length)
{
    static const char *const properties[] = {"name", "type", "tuning"};
    FILE *stream = open_memstream(text, length);
    if (!stream)
        return FAIL("out of memory for the report");
    bool ok = true;
    for (int device = 0; ok && device < skl_local_device_count(context); device++) {
        (void)fprintf(stream, ",\n    {\"rank\": %d", job_rank());
        for (size_t k = 0; ok && k < sizeof properties / sizeof *properties; k++) {
            const char *value = "";
            ok = skelter_ok(skl_device_property(context, device, properties[k], &value));
            (void)fprintf(stream, ", \"%s\": ", properties[k]);
            json_write_string(stream, value);
        }
        (void)fputc('}', stream);
    }
    return (fclose(stream) == 0 || FAIL("out of memory for the report")) && ok;
}

bool report_gather_devices(const skl_context *context, char **devices)
{
    char *own = NULL;
    size_t own_length = 0;
    int length = 0;
    bool ok = all_ok(describe_own_devices(context, &own, &own_length));
    if (ok)
        *devices = job_gather(own, (int)own_length, 1, &length);
    free(own);
    return ok && *devices;
}

static void print_events(FILE *stream, const run *finished)
{
    const event_counts *counts = &finished->data.counts;
    (void)fprintf(
        stream,
        "  \"format\": \"%s\",\n"
        "  \"events\": {\"read\": %" PRIu64 ", \"used\": %" PRIu64 ",\n"
        "             \"skipped\": {\"delayed\": %" PRIu64 ", \"outside_frame\": %" PRIu64 "}},\n"
        "  \"streamed\": %s,\n",
        finished->data.file.format->name, counts->prompts + counts->delayed, counts->used,
        counts->delayed, counts->prompts - counts->used, finished->has_streamed ? "true" : "false");
}

static void print_plan(FILE *stream, const run *finished)
{
    static const char *const initial_names[] = {"one", "matched", "file"};
    const plan *chosen = &finished->chosen;
    const skl_pet_grid *grid = &chosen->model.grid;
    (void)fprintf(stream,
                  "  \"size\": [%" PRIu32 ", %" PRIu32 ", %" PRIu32 "],\n"
                  "  \"voxel\": [%.15g, %.15g, %.15g],\n"
                  "  \"center\": [%.15g, %.15g, %.15g],\n"
                  "  \"fov_radius\": %.15g,\n"
                  "  \"sensitivity_pairs\": %" PRIu64 ",\n"
                  "  \"subsets\": %" PRIu32 ",\n"
                  "  \"iterations\": %" PRIu64 ",\n"
                  "  \"resumed_after\": %" PRIu64 ",\n",
                  grid->size[0], grid->size[1], grid->size[2], grid->voxel[0], grid->voxel[1],
                  grid->voxel[2], grid->center[0], grid->center[1], grid->center[2],
                  chosen->fov_radius, chosen->sampled_pairs, chosen->subsets,
                  finished->given.iterations, finished->resumed_steps);
    const scanner *machine = &finished->data.machine;
    (void)fprintf(stream,
                  "  \"orientation\": \"%s\",\n"
                  "  \"initial\": \"%s\",\n"
                  "  \"max_axial_difference\": %.15g,\n"
                  "  \"min_angle\": %.12g,\n"
                  "  \"tof_fwhm\": %.12g,\n",
                  orientation_name(finished->chosen.axes), initial_names[finished->given.initial],
                  machine->max_axial_difference, machine->min_angle * 180 / M_PI,
                  chosen->model.tof_fwhm / MM_PER_PS);
}

static void print_frames(FILE *stream, const run *finished)
{
    (void)fputs("  \"frames\": [", stream);
    for (uint32_t k = 0; k < finished->frames.count; k++) {
        const frame *each = &finished->frames.at[k];
        (void)fprintf(stream, "%s\n    {\"prompts\": %" PRIu64 ", \"subsets\": %" PRIu32,
                      k ? "," : "", each->part->prompts, each->subsets);
        if (finished->given.estimates_randoms)
            (void)fprintf(stream, ", \"randoms\": %" PRIu64, each->part->delayed);
        if (each->scattered >= 0)
            (void)fprintf(stream, ", \"scatter\": %.0f", each->scattered);
        (void)fputc('}', stream);
    }
    (void)fputs("\n  ],\n", stream);
}

static void print_seconds(FILE *stream, const run *finished)
{
    skl_pet_seconds spent = finished->spent;
    const scan *data = &finished->data;
    const struct {
        const char *phase;
        double seconds;
    } phases[] = {
        {"index", data->decoding_seconds},
        {"check", finished->checking_seconds},
        {"sensitivity", finished->sensitivity_seconds},
        {"estimate", finished->corrected.seconds},
        {"read", data->reading_seconds + spent.replay},
        {"prepare", spent.prepare},
        {"project", spent.project},
        {"update", spent.update},
        {"checkpoint", finished->checkpoint_seconds},
        {"write", finished->output_seconds},
    };
    (void)fprintf(stream, "  \"seconds\": {\n");
    for (size_t k = 0; k < sizeof phases / sizeof *phases; k++)
        (void)fprintf(stream, "    \"%s\": %.4f,\n", phases[k].phase, phases[k].seconds);
    (void)fprintf(stream, "    \"total\": %.4f\n  }\n", MPI_Wtime() - finished->started);
}

bool report_write(output *file, const run *finished, const char *devices)
{
    FILE *stream = file->stream;
    (void)fprintf(stream, "{\n  \"version\": %d,\n  \"release\": \"%s\",\n", REPORT_VERSION,
                  skl_version());
    print_events(stream, finished);
    print_plan(stream, finished);
    print_frames(stream, finished);
    (void)fputs("  \"warnings\": ", stream);
    job_warnings_write_json(stream);
    (void)fputs(",\n", stream);
    (void)fprintf(stream, "  \"ranks\": %d,\n  \"devices\": [%s\n  ],\n", job_size(),
                  devices + (*devices == ','));
    print_seconds(stream, finished);
    (void)fprintf(stream, "}\n");
    return output_flush(file);
}
