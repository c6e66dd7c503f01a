/* Whether the events reach every part of the scanner. A computed sensitivity counts all crystals,
 * so those that record nothing make the image too low where their lines pass. */
#include "evidence.h"

enum { MIN_COVERAGE_EVENTS = 1000 };

/* The share of the crystals that are in sectors where no event ends. Any source within a ring
 * gives events in all sectors, unless a smallest angle hides some of its lines. */
static double share_in_empty_sectors(const evidence *found)
{
    const scanner *machine = &found->input.data->machine;
    bool has_event[SECTORS] = {false};
    for (size_t k = 0; k < found->input.count; k++) {
        has_event[sector_of(found->input.events[k].from)] = true;
        has_event[sector_of(found->input.events[k].to)] = true;
    }
    double unused = 0;
    for (uint32_t row = 0; row < machine->crystal_count; row++)
        unused += !has_event[sector_of(machine->crystals[row])];
    return unused / machine->crystal_count;
}

/* How far the events' ends stop short of where they should reach along z: towards +z for a
 * `side` of 1, and towards -z for -1.
 *
 * Take the z beyond which a fifth of the lines' midpoints lie. A line through that point can
 * tilt until its other end leaves the scanner, or until it meets the axial limit. Some events
 * should be tilted that far, and so have an end that far out. */
static double shortfall(const evidence *found, const box *crystals, double side)
{
    double farthest = -INFINITY;
    for (size_t k = 0; k < found->input.count; k++) {
        double one = side * found->input.events[k].from[2],
               other = side * found->input.events[k].to[2];
        farthest = fmax(farthest, fmax(one, other));
        found->scratch[k] = (one + other) / 2;
    }
    double middle = quantile(found->scratch, found->input.count, 0.8);
    double center = side * box_middle(crystals, 2), half = box_side(crystals, 2) / 2;
    double tilt = fmin(middle - (center - half), found->axial.limit / 2);
    return fmin(center + half, middle + tilt) - farthest;
}

void check_coverage(const evidence *found)
{
    const check_input *input = &found->input;
    const scanner *machine = &input->data->machine;
    if (!input->given->computes_sensitivity || input->count < MIN_COVERAGE_EVENTS)
        return;
    static const char cure[] = "give a --scanner with just the crystals that recorded the scan, "
                               "numbered alike, or --sensitivity";
    box crystals = box_of_crystals(machine);
    box ends = box_of_ends(input->events, input->count);
    double unused = found->angle_cuts_object ? 0 : share_in_empty_sectors(found);
    if (unused > 0.1 && machine->inner_radius > box_width(&crystals) / 3)
        warn("no event ends in the sectors of the ring that hold %.0f%% of the crystals, which the "
             "sensitivity counts; %s, or the scan's --min-angle",
             100 * unused, cure);
    else if (fmax(shortfall(found, &crystals, 1), shortfall(found, &crystals, -1)) >
             0.1 * box_side(&crystals, 2) + found->axial.gap)
        warn("the events end between z %.4g and %.4g mm, but the sensitivity counts crystals from "
             "%.4g to %.4g mm; %s",
             ends.low[2], ends.high[2], crystals.low[2], crystals.high[2], cure);
}
