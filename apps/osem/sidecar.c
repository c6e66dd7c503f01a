#include "sidecar.h"

#include "progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDECAR_VERSION = 1 };

static const char opening[] = "{\n  \"SkelterSidecarVersion\": ";

static bool is_earlier_sidecar(const char *path)
{
    input file;
    if (access(path, F_OK) != 0 || !input_open(&file, path))
        return false;
    bool is_ours = input_starts_with(&file, opening, strlen(opening));
    input_close(&file);
    return is_ours;
}

/* A run without corrections needs no JSON. It still replaces one that an earlier run left, which
 * would describe another image. */
bool sidecar_choose_path(const settings *given, const scan *data, char **path)
{
    const char *image = given->image;
    size_t stem = strlen(image) - strlen(path_ends_with(image, ".gz") ? ".nii.gz" : ".nii");
    if (asprintf(path, "%.*s.json", (int)stem, image) < 0) {
        *path = NULL;
        return FAIL("out of memory for the name of the JSON beside %s", image);
    }
    bool is_taken =
        settings_mention_file(given, *path) || output_same_file(*path, data->file.file.path);
    if (!is_taken && (settings_want_corrections(given) || is_earlier_sidecar(*path)))
        return output_check(*path);
    if (settings_want_corrections(given))
        warn("the frames' times and the corrections are not written to %s, as the command names "
             "that file for something else; give it or -o another name",
             *path);
    free(*path);
    *path = NULL;
    return true;
}

typedef double frame_value(const run *finished, const frame *of);

static double start_of(const run *finished, const frame *of)
{
    (void)finished;
    return of->start;
}

static double duration_of(const run *finished, const frame *of)
{
    (void)finished;
    return of->duration;
}

static double decay_of(const run *finished, const frame *of)
{
    const skl_pet_isotope *isotope = finished->given.isotope;
    return skl_pet_rate_factor(isotope, of->start, of->duration) * of->duration *
           isotope->branching;
}

static void print_frames(FILE *stream, const run *finished, const char *key, frame_value *value)
{
    (void)fprintf(stream, "  \"%s\": [", key);
    for (uint32_t k = 0; k < finished->frames.count; k++)
        (void)fprintf(stream, "%s%.10g", k ? ", " : "", value(finished, &finished->frames.at[k]));
    (void)fputs("],\n", stream);
}

static void print_times(FILE *stream, const run *finished)
{
    const skl_pet_isotope *isotope = finished->given.isotope;
    if (finished->data.counts.has_times) {
        (void)fputs("  \"ScanStart\": 0,\n", stream);
        print_frames(stream, finished, "FrameTimesStart", start_of);
        print_frames(stream, finished, "FrameDuration", duration_of);
    }
    (void)fprintf(stream, "  \"ImageDecayCorrected\": %s,\n", isotope ? "true" : "false");
    if (!isotope)
        return;
    const char *dash = strchr(isotope->name, '-');
    (void)fprintf(stream,
                  "  \"ImageDecayCorrectionTime\": 0,\n  \"TracerRadionuclide\": \"%.*s%s\",\n",
                  (int)(dash - isotope->name), isotope->name, dash + 1);
    print_frames(stream, finished, "DecayCorrectionFactor", decay_of);
}

static const char *attenuation_of(const run *finished)
{
    if (finished->given.mu_maps.count > 0)
        return "mu-map";
    return finished->data.file.has_attenuation || finished->corrected.file.holds_attenuation
               ? "factors from a file"
               : "none";
}

static void print_corrections(FILE *stream, const run *finished)
{
    const settings *given = &finished->given;
    const reader *file = &finished->data.file;
    const struct {
        const char *name;
        bool is_made;
    } all[] = {
        {"normalisation", given->normalisation || file->has_normalisation},
        {"solid angle", given->solid_angle},
        {"attenuation", strcmp(attenuation_of(finished), "none") != 0},
        {"randoms", given->estimates_randoms || file->layout.randoms > 0},
        {"scatter", given->estimates_scatter || file->layout.scatter > 0},
        {"given factors", given->columns[TERM_MULTIPLICATIVE] != NULL},
        {"given additive terms", given->columns[TERM_ADDITIVE] != NULL},
        {"decay", given->isotope != NULL},
        {"branching", given->isotope != NULL},
        {"calibration", given->has_calibration || file->calibration > 0},
    };
    (void)fprintf(stream, "  \"AttenuationCorrection\": \"%s\",\n  \"Corrections\": [",
                  attenuation_of(finished));
    for (size_t k = 0, printed = 0; k < sizeof all / sizeof *all; k++)
        if (all[k].is_made)
            (void)fprintf(stream, "%s\"%s\"", printed++ ? ", " : "", all[k].name);
    (void)fputs("],\n", stream);
}

/* A calibration factor is taken to turn rates into Bq/mL. */
static const char *units_of(const run *finished)
{
    bool header_calibrates = finished->data.file.calibration > 0;
    if (!header_calibrates && !settings_want_rates(&finished->given))
        return "arbitrary";
    return finished->given.has_calibration ||
                   (header_calibrates && finished->data.file.calibration != 1)
               ? "Bq/mL"
               : "1/s";
}

bool sidecar_write(output *file, const run *finished)
{
    FILE *stream = file->stream;
    const settings *given = &finished->given;
    (void)fprintf(stream, "%s%d,\n  \"Units\": \"%s\",\n", opening, SIDECAR_VERSION,
                  units_of(finished));
    print_times(stream, finished);
    print_corrections(stream, finished);
    if (given->has_calibration)
        (void)fprintf(stream, "  \"DoseCalibrationFactor\": %.15g,\n", given->calibration);
    if (given->post_filter > 0)
        (void)fprintf(stream, "  \"ReconFilterSize\": %.15g,\n", given->post_filter);
    (void)fprintf(stream,
                  "  \"ReconFilterType\": \"%s\",\n"
                  "  \"AcquisitionMode\": \"list mode\",\n"
                  "  \"ReconMethodName\": \"list-mode OSEM\",\n"
                  "  \"ReconMethodParameterLabels\": [\"subsets\", \"iterations\"],\n"
                  "  \"ReconMethodParameterUnits\": [\"none\", \"none\"],\n"
                  "  \"ReconMethodParameterValues\": [%" PRIu32 ", %" PRIu64 "],\n"
                  "  \"ReconMethodImplementationVersion\": \"Skelter %s\"\n}\n",
                  given->post_filter > 0 ? "Gaussian" : "none", finished->chosen.subsets,
                  given->iterations, skl_version());
    return output_flush(file);
}
