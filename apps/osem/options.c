#include "options.h"

#include <assert.h>

enum { MAX_SUBSETS = 1000000, MAX_ITERATIONS = 1000000, MAX_ROWS = 96 };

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

/* It ends with a zeroed row. */
typedef struct {
    command_option rows[MAX_ROWS];
    size_t count;
} option_table;

static void append(option_table *table, const command_option *rows, size_t bytes)
{
    assert(table->count + bytes / sizeof *rows < MAX_ROWS);
    memcpy(table->rows + table->count, rows, bytes);
    table->count += bytes / sizeof *rows;
}

static void add_input(settings *given, raw_values *raw, option_table *table)
{
    /* clang-format off */
    const command_option rows[] = {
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
         .real = &given->lmdat_window, .min = shortest, .max = longest},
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
         .one_for_all = true, .min = shortest, .max = longest},
        {"--center", "X,Y,Z", "the grid's centre", .real = given->center, .count = 3,
         .min = -longest, .max = longest, .given = &given->has_center},
    };
    /* clang-format on */
    append(table, rows, sizeof rows);
}

static void add_reconstruction(settings *given, raw_values *raw, option_table *table)
{
    /* clang-format off */
    const command_option rows[] = {
        {.help = "Reconstruction"},
        {"--subsets", "S", "default: one for each 500,000 events, 20 at most",
         .integer = &given->subsets, .min = 1, .max = MAX_SUBSETS},
        {"--iterations", "N", "passes over all subsets (default 3)", .integer = &given->iterations,
         .min = 1, .max = MAX_ITERATIONS},
        {"--projector", "joseph|siddon", "default: joseph", .choice = &given->projector},
        {"--initial", "one|matched|FILE", "the first image is 1; or the events over the "
         "sensitivity's sum, which suits factors of any scale; or an image on the same grid, in "
         "the units of the output. Default: matched with --frames or with any option under "
         "Corrections but --mu-map, and otherwise one", .text = &raw->initial},
        {"--psf", "FWHM", "model the resolution as a Gaussian", .real = &given->psf,
         .max = longest},
        {"--post-filter", "FWHM", "smooth the final image with a Gaussian",
         .real = &given->post_filter, .max = longest},

        {.help = "Sensitivity"},
        {"--sensitivity", "FILE|none", "an image on the same grid, or 1 everywhere; by default "
         "computed from the scanner", .text = &given->sensitivity},
        {"--sensitivity-pairs", "N|all", "compute it from an even sample of N crystal pairs; by "
         "default all on a GPU where that takes a few seconds, and otherwise a sample that suits "
         "the grid", .integer = &given->sensitivity_pairs,
         .positive = true, .largest = "all"},
        {"--max-axial-difference", "MM", "the scan has no pairs whose crystals are farther apart "
         "along z; by default as its header says, or no limit",
         .real = &given->max_axial_difference, .max = longest,
         .given = &given->has_max_axial_difference},
        {"--min-angle", "DEGREES", "the scan has no pairs that are closer around the ring; by "
         "default as the .hscan says, or 0", .real = &given->min_angle, .max = 180,
         .given = &given->has_min_angle},
        {"--fov-radius", "R", "leave out voxels farther than R from the z axis; with a computed "
         "sensitivity the default is the nearest side face or crystal",
         .real = &given->fov_radius, .min = shortest, .max = longest},
    };
    /* clang-format on */
    append(table, rows, sizeof rows);
}

static void add_corrections(settings *given, raw_values *raw, option_table *table)
{
    /* clang-format off */
    const command_option rows[] = {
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
         .real = given->energy_window, .count = 2, .max = 2000, .given = &raw->has_energy},
        {"--energy-resolution", "FRACTION", "for that, the FWHM over 511 keV; by default an "
         "mMR's, 0.145", .real = &given->energy_resolution, .min = 0.001, .max = 1,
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
         .min = shortest, .max = longest},
        {"--tof-flip", NULL, "negate the time of flight", .flag = &given->flip_tof},
    };
    /* clang-format on */
    append(table, rows, sizeof rows);
}

static void add_output(settings *given, option_table *table)
{
    /* clang-format off */
    const command_option rows[] = {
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
    };
    /* clang-format on */
    append(table, rows, sizeof rows);
}

void options_parse(settings *given, raw_values *raw, int argc, char **argv)
{
    option_table table = {0};
    add_input(given, raw, &table);
    add_reconstruction(given, raw, &table);
    add_corrections(given, raw, &table);
    add_output(given, &table);
    const command_line command = {PROGRAM, "EVENTS -o FILE [OPTION]...", summary, table.rows,
                                  epilogue};
    command_line_parse(&command, argc, argv);
}
