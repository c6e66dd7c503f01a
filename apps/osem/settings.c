#include "settings.h"

#include "files/volume.h"
#include "isotope.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { OUTPUT_COUNT = 6, MAX_SUBSETS = 1000000, MAX_ITERATIONS = 1000000 };

/* Lengths outside this range have no place in a scanner, and would strain the devices' floats. */
static const double shortest = 1e-4;
static const double longest = 1e6;

static const char summary[] =
    "Reconstruct a PET image from list-mode events. OSEM runs on every device of every MPI rank. "
    "Lengths are in mm. No correction is made unless it is asked for.";

static const char epilogue[] =
    "Example:\n"
    "  mpirun -n 4 " PROGRAM " scan.l -o brain.nii --size 172x172x127 \\\n"
    "      --voxel 2.09,2.09,2.03 --png brain.png\n"
    "  mpirun -n 4 " PROGRAM " scan.l.hdr -o brain.nii.gz --normalisation norm.n.hdr \\\n"
    "      --mu-map body.hv --estimate-randoms --estimate-scatter \\\n"
    "      --frames 0:60,60:120,120:300 --isotope F-18\n\n"
    "Input that looks mistaken gets a warning on standard error, and the run goes on.\n"
    "The exit status is 0 on success, 2 for a wrong command line and 1 otherwise.";

/* The options whose values the table cannot read by itself. */
typedef struct {
    const char *frames, *isotope, *initial;
    bool has_energy;
} raw_values;

static void parse_options(settings *given, raw_values *raw, int argc, char **argv)
{
    /* clang-format off */
    const command_option options[] = {
        {.help = "Input"},
        {"EVENTS", NULL, "the list-mode file", .text = &given->events, .required = true},
        {"--format", READER_FORMAT_NAMES, "by default recognised by content, then by ending",
         .choice = &given->format},
        {"--scanner", "NAME|FILE", "mmr, a crystal map (text), a crystal table (.npy, M x 3), "
         "CASToR's .hscan or .geom, or YRT-PET's .json", .text = &given->scanner},
        {"--lmdat-fields", LMDAT_FIELD_NAMES, "the optional fields in a YRT-PET file's records",
         .choice = &given->lmdat_fields},
        {"--lmdat-window", "PS", "with both, the width of the coincidence window, over which the "
         "randoms are spread; by default twice the largest time of flight",
         .real = &given->lmdat_window, .least = shortest, .most = longest},
        {"--orientation", ORIENTATION_NAMES, "how the patient lay: images are written, and "
         "mu-maps read, in the patient's axes. By default as the .l.hdr says if that is EVENTS, "
         "and otherwise the scanner's axes", .choice = &given->axes, .given = &given->has_axes},
        {"--frame", "START:END", "use the events from START to before END, in seconds; an mMR's "
         "count from its first time tag",
         .real = given->frame, .count = 2, .given = &given->has_frame},
        {"--frames", "START:END,...", "reconstruct each of these frames, and write their rates as "
         "one 4-D image", .text = &raw->frames},

        {.help = "Grid (in the scanner's axes; by default the scanner's own)"},
        {"--size", "NXxNYxNZ", "voxels along each axis", .integer = given->size, .count = 3,
         .positive = true},
        {"--voxel", "V|VX,VY,VZ", "a voxel's size", .real = given->voxel, .count = 3,
         .one_for_all = true, .least = shortest, .most = longest},
        {"--center", "X,Y,Z", "the grid's centre", .real = given->center, .count = 3,
         .least = -longest, .most = longest, .given = &given->has_center},

        {.help = "Reconstruction"},
        {"--subsets", "S", "default: one for each 500,000 events, 20 at most",
         .integer = &given->subsets, .least = 1, .most = MAX_SUBSETS},
        {"--iterations", "N", "passes over all subsets (default 3)", .integer = &given->iterations,
         .least = 1, .most = MAX_ITERATIONS},
        {"--projector", "joseph|siddon", "default: joseph", .choice = &given->projector},
        {"--initial", "one|matched|FILE", "the first image is 1; or the events over the "
         "sensitivity's sum, which suits factors of any scale; or an image on the same grid, in "
         "the units of the output. Default: matched with --frames or with any option under "
         "Corrections but --mu-map, and otherwise one", .text = &raw->initial},
        {"--psf", "FWHM", "model the resolution as a Gaussian", .real = &given->psf,
         .most = longest},
        {"--post-filter", "FWHM", "smooth the final image with a Gaussian",
         .real = &given->post_filter, .most = longest},

        {.help = "Sensitivity"},
        {"--sensitivity", "FILE|none", "an image on the same grid, or 1 everywhere; by default "
         "computed from the scanner", .text = &given->sensitivity},
        {"--sensitivity-pairs", "N|all", "compute it from an even sample of N crystal pairs; by "
         "default all on a GPU where that takes a few seconds, and otherwise a sample that suits "
         "the grid", .integer = &given->sensitivity_pairs,
         .positive = true, .largest = "all"},
        {"--max-axial-difference", "MM", "the scan has no pairs whose crystals are farther apart "
         "along z; by default as its header says, or no limit",
         .real = &given->max_axial_difference, .most = longest,
         .given = &given->has_max_axial_difference},
        {"--min-angle", "DEGREES", "the scan has no pairs that are closer around the ring; by "
         "default as the .hscan says, or 0", .real = &given->min_angle, .most = 180,
         .given = &given->has_min_angle},
        {"--fov-radius", "R", "leave out voxels farther than R from the z axis; with a computed "
         "sensitivity the default is the nearest side face or crystal",
         .real = &given->fov_radius, .least = shortest, .most = longest},

        {.help = "Corrections"},
        {"--mu-map", "FILE", "attenuation in 1/cm: a NIfTI or Interfile image on its own grid; "
         "give it again for a bed or a coil, and the maps add up", .list = &given->mu_maps},
        {"--normalisation", "FILE", "an mMR's .n or .n.hdr, a CASToR normalisation (.Cdh), or a "
         ".npy with an efficiency for each crystal", .text = &given->normalisation},
        {"--solid-angle", NULL, "model that steep and oblique lines record fewer events; a "
         "measured normalisation holds that already", .flag = &given->solid_angle},
        {"--estimate-randoms", NULL, "from the delayed events", .flag = &given->estimates_randoms},
        {"--estimate-scatter", NULL, "single scatter from --mu-map, scaled to the lines that miss "
         "the object; not with time of flight", .flag = &given->estimates_scatter},
        {"--energy-window", "LOW:HIGH", "for that, in keV; by default an mMR's, 430:610",
         .real = given->energy_window, .count = 2, .most = 2000, .given = &raw->has_energy},
        {"--energy-resolution", "FRACTION", "for that, the FWHM over 511 keV; by default an "
         "mMR's, 0.145", .real = &given->energy_resolution, .least = 0.001, .most = 1,
         .given = &raw->has_energy},
        {"--isotope", "NAME", "such as F-18: write rates, corrected for branching and for decay "
         "since the scan's start", .text = &raw->isotope},
        {"--calibration", "X", "multiply the image by this, such as the factor from rates to Bq/mL",
         .real = &given->calibration, .positive = true, .given = &given->has_calibration},

        {.help = "Terms of your own (.npy files have one number for each prompt)"},
        {"--multiplicative", "FILE", "factors such as normalisation; needs --sensitivity",
         .text = &given->columns[TERM_MULTIPLICATIVE]},
        {"--additive", "FILE", "expected randoms and scatter; per mm with time of flight",
         .text = &given->columns[TERM_ADDITIVE]},
        {"--tof", "FILE", "the emission's distance from the middle of the line of response towards "
         "its second point", .text = &given->columns[TERM_TOF]},
        {"--tof-fwhm", "PS", "the timing resolution", .real = &given->tof_fwhm,
         .least = shortest, .most = longest},
        {"--tof-flip", NULL, "negate the time of flight", .flag = &given->flip_tof},

        {.help = "Output"},
        {"-o", "FILE", "the image: .nii or .nii.gz", .text = &given->image, .required = true},
        {"--png", "FILE", "three orthogonal views of it", .text = &given->png},
        {"--save-sensitivity", "FILE", "the sensitivity, for --sensitivity in later runs",
         .text = &given->saved_sensitivity},
        {"--save-additive", "FILE", "each prompt's randoms and scatter (.npy), for --additive in "
         "later runs", .text = &given->saved_additive},
        {"--report", "FILE", "events, warnings, devices and seconds, as JSON", .text = &given->report},

        {.help = "Running"},
        {"--checkpoint", "FILE", "saved as the run goes and on SIGTERM or SIGUSR1; the same "
         "command resumes from it, and removes it when done", .text = &given->checkpoint},
        {"--event-memory", "BYTES", "of each device for events, beyond which they are streamed "
         "from the file; by default what the device can spare", .integer = &given->event_memory,
         .positive = true},
        {0},
    };
    /* clang-format on */
    const command_line command = {PROGRAM, "EVENTS -o FILE [OPTION]...", summary, options,
                                  epilogue};
    command_line_parse(&command, argc, argv);
}

typedef struct {
    struct {
        const char *option, *path;
    } at[OUTPUT_COUNT];
} output_list;

static output_list list_outputs(const settings *given)
{
    return (output_list){{
        {"-o", given->image},
        {"--png", given->png},
        {"--save-sensitivity", given->saved_sensitivity},
        {"--save-additive", given->saved_additive},
        {"--report", given->report},
        {"--checkpoint", given->checkpoint},
    }};
}

/* Looks at the outputs from place first on. */
static bool spare(const settings *given, size_t first, const char *path, const char *role)
{
    output_list outputs = list_outputs(given);
    for (size_t k = first; path && k < OUTPUT_COUNT; k++)
        if (outputs.at[k].path && output_same_file(outputs.at[k].path, path))
            return FAIL("%s %s would replace %s", outputs.at[k].option, outputs.at[k].path, role);
    return true;
}

bool settings_spare_input(const settings *given, const char *input_path)
{
    return spare(given, 0, input_path, "an input");
}

enum { INPUT_COUNT = 8 + COMMAND_LIST_CAPACITY };

typedef struct {
    const char *at[INPUT_COUNT];
} input_list;

static input_list list_inputs(const settings *given)
{
    input_list inputs = {{given->events, given->scanner, given->sensitivity, given->normalisation,
                          given->initial_path, given->columns[0], given->columns[1],
                          given->columns[2]}};
    for (int k = 0; k < given->mu_maps.count; k++)
        inputs.at[INPUT_COUNT - 1 - k] = given->mu_maps.values[k];
    return inputs;
}

bool settings_name_file(const settings *given, const char *path)
{
    input_list inputs = list_inputs(given);
    for (size_t k = 0; k < INPUT_COUNT; k++)
        if (inputs.at[k] && output_same_file(inputs.at[k], path))
            return true;
    return !settings_spare_input(given, path);
}

static bool check_paths(const settings *given)
{
    if (!volume_is_named_well(given->image))
        return FAIL("-o %s: the name must end in .nii or .nii.gz", given->image);
    if (given->saved_sensitivity && !volume_is_named_well(given->saved_sensitivity))
        return FAIL("--save-sensitivity %s: the name must end in .nii or .nii.gz",
                    given->saved_sensitivity);

    input_list inputs = list_inputs(given);
    for (size_t k = 0; k < INPUT_COUNT; k++)
        if (!settings_spare_input(given, inputs.at[k]))
            return false;
    output_list outputs = list_outputs(given);
    for (size_t k = 0; k < OUTPUT_COUNT; k++)
        if (!spare(given, k + 1, outputs.at[k].path, "another output"))
            return false;
    return true;
}

static bool check_combinations(const settings *given)
{
    if (given->has_frame && given->frame[0] >= given->frame[1])
        return FAIL("--frame %g:%g does not end after it starts", given->frame[0], given->frame[1]);
    if (given->lmdat_window > 0 && given->lmdat_fields != (LMDAT_TOF | LMDAT_RANDOMS))
        return FAIL("--lmdat-window needs --lmdat-fields tof,randoms");
    if (given->columns[TERM_TOF] && given->tof_fwhm == 0)
        return FAIL("--tof needs --tof-fwhm");
    if (given->columns[TERM_MULTIPLICATIVE] && given->computes_sensitivity)
        return FAIL("--multiplicative needs --sensitivity, since a computed sensitivity cannot "
                    "know the factors of pairs without events");
    if (given->sensitivity_pairs > 0 && !given->computes_sensitivity)
        return FAIL(
            "--sensitivity-pairs is for a computed sensitivity, but --sensitivity is given");
    return true;
}

static bool check_corrections(const settings *given, const raw_values *raw)
{
    if (raw->has_energy && !given->estimates_scatter)
        return FAIL("--energy-window and --energy-resolution are for --estimate-scatter");
    if (!given->estimates_scatter)
        return true;
    if (given->mu_maps.count == 0)
        return FAIL("--estimate-scatter needs --mu-map");
    if (given->columns[TERM_TOF])
        return FAIL("--estimate-scatter does not model time of flight; leave out --tof");
    if (given->columns[TERM_MULTIPLICATIVE])
        return FAIL("--estimate-scatter needs the factors of all pairs; give --normalisation in "
                    "place of --multiplicative");
    const double *window = given->energy_window;
    return (window[0] < 511 && window[1] > 511) ||
           FAIL("--energy-window %g:%g does not hold 511 keV", window[0], window[1]);
}

/* Moves past a number of seconds, and past the character that must follow it. */
static bool take_time(const char **at, const char *enders, double *seconds)
{
    char *end = NULL;
    *seconds = strtod(*at, &end);
    bool is_number = end > *at && isfinite(*seconds);
    end += strspn(end, " ");
    *at = end + (*end != '\0');
    return is_number && (*end ? strchr(enders, *end) != NULL : *enders == ',');
}

static bool overlaps_earlier(const settings *given, const double frame[2])
{
    for (uint32_t k = 0; k < given->frame_count; k++)
        if (given->frames[k][0] < frame[1] && frame[0] < given->frames[k][1])
            return true;
    return false;
}

static bool read_frames(settings *given, const char *text)
{
    if (given->has_frame)
        return FAIL("--frame and --frames exclude each other");
    given->has_frame = true;
    given->frame[0] = INFINITY;
    given->frame[1] = -INFINITY;
    for (const char *at = text; *at || given->frame_count == 0; given->frame_count++) {
        if (given->frame_count == MAX_FRAMES)
            return FAIL("--frames takes %d frames at most", MAX_FRAMES);
        double *next = given->frames[given->frame_count];
        if (!take_time(&at, ":", &next[0]) || !take_time(&at, ",", &next[1]))
            return FAIL("--frames %s is not a list of START:END in seconds, such as 0:60,60:120",
                        text);
        if (next[0] >= next[1])
            return FAIL("--frames: %g:%g does not end after it starts", next[0], next[1]);
        if (given->saved_additive && overlaps_earlier(given, next))
            return FAIL("--frames: %g:%g overlaps an earlier frame, but --save-additive has one "
                        "term for each prompt",
                        next[0], next[1]);
        given->frame[0] = fmin(given->frame[0], next[0]);
        given->frame[1] = fmax(given->frame[1], next[1]);
    }
    return true;
}

static bool read_initial(settings *given, const char *text)
{
    if (!text)
        given->initial = settings_want_corrections(given) ? INITIAL_MATCHED : INITIAL_ONE;
    else if (strcasecmp(text, "one") == 0)
        given->initial = INITIAL_ONE;
    else if (strcasecmp(text, "matched") == 0)
        given->initial = INITIAL_MATCHED;
    else if (strpbrk(text, "./"))
        given->initial = INITIAL_FILE;
    else
        return FAIL("--initial %s is not one, matched or an image's file name", text);
    given->initial_path = given->initial == INITIAL_FILE ? text : NULL;
    return true;
}

static bool read_raw_values(settings *given, const raw_values *raw)
{
    return (!raw->frames || read_frames(given, raw->frames)) &&
           (!raw->isotope || isotope_find(raw->isotope, &given->isotope)) &&
           read_initial(given, raw->initial);
}

settings settings_parse(int argc, char **argv)
{
    settings given = {.format = READER_RECOGNISE,
                      .iterations = 3,
                      .projector = SKL_PET_JOSEPH,
                      .energy_window = {430, 610},
                      .energy_resolution = 0.145,
                      .calibration = 1};
    raw_values raw = {0};
    parse_options(&given, &raw, argc, argv);
    given.computes_sensitivity = !given.sensitivity;
    if (given.sensitivity && strcasecmp(given.sensitivity, "none") == 0)
        given.sensitivity = NULL;
    if (!read_raw_values(&given, &raw) || !check_paths(&given) || !check_combinations(&given) ||
        !check_corrections(&given, &raw))
        command_line_refuse(PROGRAM, "%s", failure_message());
    return given;
}

bool settings_check_outputs(const settings *given)
{
    output_list outputs = list_outputs(given);
    for (size_t k = 0; k < OUTPUT_COUNT; k++)
        if (outputs.at[k].path && !output_check(outputs.at[k].path))
            return false;
    return true;
}
