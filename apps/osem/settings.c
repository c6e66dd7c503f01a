#include "settings.h"

#include "files/volume.h"
#include "isotope.h"
#include "options.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { OUTPUT_COUNT = 6 };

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

/* Fails if any output, from number `first` on, is this file. `role` is for the message. */
static bool check_not_replaced(const settings *given, size_t first, const char *path,
                               const char *role)
{
    output_list outputs = list_outputs(given);
    for (size_t k = first; path && k < OUTPUT_COUNT; k++)
        if (outputs.at[k].path && output_same_file(outputs.at[k].path, path))
            return FAIL("%s %s would replace %s", outputs.at[k].option, outputs.at[k].path, role);
    return true;
}

bool settings_protect_input(const settings *given, const char *input_path)
{
    return check_not_replaced(given, 0, input_path, "an input");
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

bool settings_mention_file(const settings *given, const char *path)
{
    input_list inputs = list_inputs(given);
    for (size_t k = 0; k < INPUT_COUNT; k++)
        if (inputs.at[k] && output_same_file(inputs.at[k], path))
            return true;
    output_list outputs = list_outputs(given);
    for (size_t k = 0; k < OUTPUT_COUNT; k++)
        if (outputs.at[k].path && output_same_file(outputs.at[k].path, path))
            return true;
    return false;
}

static bool check_paths(const settings *given)
{
    if (!volume_has_nifti_name(given->image))
        return FAIL("-o %s: the name must end in .nii or .nii.gz", given->image);
    if (given->saved_sensitivity && !volume_has_nifti_name(given->saved_sensitivity))
        return FAIL("--save-sensitivity %s: the name must end in .nii or .nii.gz",
                    given->saved_sensitivity);

    input_list inputs = list_inputs(given);
    for (size_t k = 0; k < INPUT_COUNT; k++)
        if (!settings_protect_input(given, inputs.at[k]))
            return false;
    output_list outputs = list_outputs(given);
    for (size_t k = 0; k < OUTPUT_COUNT; k++)
        if (!check_not_replaced(given, k + 1, outputs.at[k].path, "another output"))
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
    const double *energies = given->energy_window;
    return (energies[0] < 511 && energies[1] > 511) ||
           FAIL("--energy-window %g:%g does not hold 511 keV", energies[0], energies[1]);
}

/* Moves past a number of seconds, and past the separator that must follow it. The end of the text
 * counts as a comma. */
static bool take_time(const char **at, char separator, double *seconds)
{
    char *end = NULL;
    *seconds = strtod(*at, &end);
    bool is_number = end > *at && isfinite(*seconds);
    end += strspn(end, " ");
    *at = end + (*end != '\0');
    return is_number && (*end ? *end : ',') == separator;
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
        if (!take_time(&at, ':', &next[0]) || !take_time(&at, ',', &next[1]))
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
    options_parse(&given, &raw, argc, argv);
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
