/* Whether the events' end points lie on the scanner's crystals. If they do not, each usual
 * mistake in their unit or order is tried, so that the warning can name the one that would make
 * them fit. */
#include "evidence.h"

/* A way to read six numbers as two points. */
typedef struct {
    double scale;
    int columns[6];
    const char *mistake;
} interpretation;

enum { AS_GIVEN, INTERLEAVED };
static const interpretation interpretations[] = {
    [AS_GIVEN] = {1, {0, 1, 2, 3, 4, 5}, NULL},
    [INTERLEAVED] = {1, {0, 2, 4, 1, 3, 5}, "their columns were x1 x2 y1 y2 z1 z2"},
    {10, {0, 1, 2, 3, 4, 5}, "they were in cm"},
    {1000, {0, 1, 2, 3, 4, 5}, "they were in m"},
    {0.001, {0, 1, 2, 3, 4, 5}, "they were in micrometres, or the scanner in m"},
    {0.1, {0, 1, 2, 3, 4, 5}, "the scanner were in cm"},
    {1, {2, 1, 0, 5, 4, 3}, "x and z were exchanged"},
    {1, {0, 2, 1, 3, 5, 4}, "y and z were exchanged"},
};

static const char proper_ends[] =
    "end points are x1 y1 z1 x2 y2 z2 in mm, unless titles say otherwise";

static void end_of(const skl_pet_event *event, const interpretation *reading, size_t end,
                   double point[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        int column = reading->columns[3 * end + axis];
        point[axis] = reading->scale * (column < 3 ? event->from : event->to)[column % 3];
    }
}

/* The distance to the nearest crystal, or to the first that is within `near`. */
static double distance_to_crystal(const scanner *machine, const double point[3], double near)
{
    double min_square = INFINITY;
    for (uint32_t row = 0; row < machine->crystal_count && min_square > near * near; row++) {
        const float *crystal = machine->crystals[row];
        double x = crystal[0] - point[0], y = crystal[1] - point[1], z = crystal[2] - point[2];
        double square = x * x + y * y + z * z;
        min_square = square < min_square ? square : min_square;
    }
    return sqrt(min_square);
}

/* An end may be anywhere in its crystal, which is some 20 mm deep in a large scanner. So most ends
 * must be within that depth of a crystal's position, and some of them close to it. */
static bool ends_fit_crystals(const evidence *found, const interpretation *reading, double width)
{
    const scanner *machine = &found->input.data->machine;
    double near = fmax(machine->pitch, 0.02 * width), far = near + fmin(15, 0.06 * width);
    size_t count = found->input.count, close = 0, distant = 0;
    size_t tried = (size_t)fmin((double)count, fmax(16, fmin(256, 1e7 / machine->crystal_count)));
    for (size_t k = 0; k < tried; k++) {
        double point[3];
        end_of(&found->input.events[k * count / tried], reading, k % 2, point);
        double distance = distance_to_crystal(machine, point, near);
        close += distance <= near;
        distant += distance > far;
    }
    return 4 * distant <= tried && (tried < MIN_EVENTS || 20 * close >= tried);
}

/* Whether nearly all ends are within the scanner's length. The depth of interaction moves an end
 * along z too, but less than it does outwards. */
static bool stay_within_length(const evidence *found, const box *crystals)
{
    double margin = 1.5 * found->input.data->machine.pitch;
    size_t beyond = 0;
    for (size_t k = 0; k < found->input.count; k++) {
        const skl_pet_event *event = &found->input.events[k];
        beyond += fmaxf(event->from[2], event->to[2]) > crystals->high[2] + margin ||
                  fminf(event->from[2], event->to[2]) < crystals->low[2] - margin;
    }
    return share_of_sample(found, beyond) <= 0.05;
}

bool check_ends_on_scanner(const evidence *found)
{
    const check_input *input = &found->input;
    const scanner *machine = &input->data->machine;
    if (machine->kind == SCANNER_NONE || input->data->file.scanner_kinds != 0)
        return true;
    box crystals = box_of_crystals(machine);
    double width = box_width(&crystals);
    if (ends_fit_crystals(found, &interpretations[AS_GIVEN], width) &&
        stay_within_length(found, &crystals))
        return true;

    const interpretation *end = interpretations + sizeof interpretations / sizeof *interpretations;
    for (const interpretation *reading = interpretations + 1; reading < end; reading++) {
        if (ends_fit_crystals(found, reading, width)) {
            warn("the events of %s do not lie on the crystals of --scanner %s, but would if %s; %s",
                 input->given->events, input->given->scanner, reading->mistake, proper_ends);
            return false;
        }
    }
    box ends = box_of_ends(input->events, input->count);
    warn("the events of %s do not lie on the crystals of --scanner %s: their ends span %s, and the "
         "crystals %s; give the scanner that recorded them, with the same origin",
         input->given->events, input->given->scanner, box_describe(&ends).text,
         box_describe(&crystals).text);
    return false;
}

/* How much the ends' distances from the z axis vary, relative to their mean. On a ring it is
 * little. */
static double radial_spread(const evidence *found, const interpretation *reading)
{
    double sum = 0, squares = 0, count = 2 * (double)found->input.count;
    for (size_t k = 0; k < 2 * found->input.count; k++) {
        double point[3];
        end_of(&found->input.events[k / 2], reading, k % 2, point);
        double square = point[0] * point[0] + point[1] * point[1];
        sum += sqrt(square);
        squares += square;
    }
    return sum > 0 ? sqrt(fmax(0, squares * count / (sum * sum) - 1)) : 0;
}

/* Checks that the ends form a ring, and that it is not tiny beside the grid. Without a scanner,
 * the ends themselves stand for it. */
bool check_ends_plausible(const evidence *found)
{
    const check_input *input = &found->input;
    const scanner *machine = &input->data->machine;
    bool has_scanner = machine->kind != SCANNER_NONE;
    if (!has_scanner && input->count < MIN_EVENTS)
        return true;
    if (!has_scanner && radial_spread(found, &interpretations[AS_GIVEN]) > 0.2 &&
        radial_spread(found, &interpretations[INTERLEAVED]) < 0.1) {
        warn("the events of %s do not end on a ring, but would if %s; %s", input->given->events,
             interpretations[INTERLEAVED].mistake, proper_ends);
        return false;
    }

    box ring = has_scanner ? box_of_crystals(machine) : box_of_ends(input->events, input->count);
    box grid = box_of_grid(&input->chosen->model.grid);
    if (box_width(&grid) <= 3 * fmax(box_width(&ring), box_side(&ring, 2)))
        return true;
    warn("the grid is %.4g mm across, and %s only %.3g mm, as if their unit were cm or m; lengths "
         "are in mm in the events, in --scanner and in --voxel",
         box_width(&grid), has_scanner ? "the scanner's crystals" : "the events' ends",
         box_width(&ring));
    return false;
}
