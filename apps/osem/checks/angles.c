/* Whether the events' smallest angle around the ring is the one that the sensitivity assumes.
 *
 * The closer a line's ends are around the ring, the farther from the axis it passes. So a smallest
 * angle is a largest radius, and every object has one at its own edge. A scanner's limit does no
 * harm to an object within that radius. It has to be told from the edge only where it cuts the
 * object, and then it shows in one of two ways. */
#include "evidence.h"

/* The angles are in scratch, in rising order. */
static double count_below(const evidence *found, double angle)
{
    size_t count = 0;
    while (count < found->input.count && found->scratch[count] < angle)
        count++;
    return (double)count;
}

/* Only in a whole ring are lines of every direction seen. */
static bool is_whole_ring(const scanner *machine)
{
    bool occupied[SECTORS] = {false};
    int count = 0;
    for (uint32_t row = 0; row < machine->crystal_count; row++) {
        int sector = sector_of(machine->crystals[row]);
        count += !occupied[sector];
        occupied[sector] = true;
    }
    return 6 * count >= 5 * SECTORS;
}

static bool has_object_beyond(const preview *activity, double radius)
{
    double share = 0;
    for (const object_cell *part = activity->object;
         part < activity->object + activity->object_count; part++)
        share += hypot(part->center[0], part->center[1]) > radius ? part->share : 0;
    return preview_is_sure_of(activity, share);
}

/* A hot spot at the object's surface has a sharp edge too, but from one direction only. */
static bool come_from_many_sides(const evidence *found, double below)
{
    int counts[SECTORS] = {0}, total = 0, sides = 0;
    for (size_t k = 0; k < found->input.count; k++) {
        const float *from = found->input.events[k].from, *to = found->input.events[k].to;
        if (turn_between(azimuth_of(from), azimuth_of(to)) < below) {
            counts[sector_of((float[]){from[0] + to[0], from[1] + to[1], 0})]++;
            total++;
        }
    }
    for (int sector = 0; sector < SECTORS; sector++)
        sides += 2 * SECTORS * counts[sector] > total;
    return 3 * sides >= SECTORS;
}

/* Chords near the edge of a solid object grow as the root of their depth, so the outermost of four
 * equal strips has 1/8 of the four's events. Where a limit cuts them off it has about 1/4. The
 * strips must be thin, as attenuation flattens the growth further in; but crystals make the angles
 * discrete, so each is a whole number of their steps. A hot shell has an abrupt edge too, but
 * unlike a cut object it has fewer events further in. */
static bool stop_abruptly(const evidence *found)
{
    const double *angles = found->scratch;
    size_t next = (size_t)count_below(found, angles[0] + 1e-4);
    if (next == found->input.count)
        return false;
    double step = angles[next] - angles[0], edge = angles[0] - step / 2, range = M_PI - edge;
    double strip = step * ceil(0.01 * range / step);
    double outermost = count_below(found, edge + strip);
    double outer = count_below(found, edge + 4 * strip);
    double further_in = count_below(found, edge + 10 * strip) - outer;
    double deviation = sqrt(outer * (1.0 / 8) * (7.0 / 8));
    return 10 * strip < range && outermost > 0.205 * outer &&
           outermost > outer / 8 + 4 * deviation && further_in / 6 > 0.9 * outer / 4 &&
           come_from_many_sides(found, edge + strip);
}

static double outermost_radius(const evidence *found)
{
    double radius = 0;
    for (size_t k = 0; k < found->input.count; k++) {
        segment line = segment_of(&found->input.events[k]);
        radius = fmax(radius, segment_radius(&line, 0, 1));
    }
    return radius;
}

/* Either the object is seen where no line passes by, or its lines stop abruptly. */
static bool seems_cut(const evidence *found, double radius)
{
    const preview *activity = &found->activity;
    return radius < found->input.chosen->fov_radius && is_whole_ring(&found->input.data->machine) &&
           (has_object_beyond(activity, radius + preview_blur(activity, 0)) ||
            stop_abruptly(found));
}

void check_angles(evidence *found)
{
    const check_input *input = &found->input;
    const scanner *machine = &input->data->machine;
    if (!input->given->computes_sensitivity)
        return;
    for (size_t k = 0; k < input->count; k++)
        found->scratch[k] =
            turn_between(azimuth_of(input->events[k].from), azimuth_of(input->events[k].to));
    double least = quantile(found->scratch, input->count, 0), limit = machine->min_angle;
    double advised = floor(least * 1800 / M_PI - 0.01) / 10;

    /* The limit may be on the angle between flat blocks, which their crystals differ from. */
    double slack = machine->azimuths ? M_PI / 12 : 0.01;
    double below = count_below(found, limit - slack) / (double)input->count;
    double step = machine->pitch / machine->inner_radius;
    bool stop_at_limit = least <= limit + slack + 2 * step;

    /* Randoms stop at a limit too, but an object that is well within it is not harmed. */
    double radius = outermost_radius(found);
    found->angle_cuts_object =
        has_object_beyond(&found->activity, radius - found->activity.cell[0]) &&
        (stop_at_limit ? limit > 0 : seems_cut(found, radius));
    if (below > 0.05)
        warn("%.0f%% of the events have ends less than %g degrees apart around the ring, which the "
             "sensitivity leaves out; give --min-angle %g",
             100 * below, limit * 180 / M_PI, fmax(0, advised));
    else if (found->angle_cuts_object && !stop_at_limit)
        warn("the events' ends are at least %g degrees apart around the ring, which cuts through "
             "the object, but the sensitivity counts closer pairs, so the image will be wrong "
             "towards its sides; if the scanner records no others, give --min-angle %g",
             advised, advised);
}
