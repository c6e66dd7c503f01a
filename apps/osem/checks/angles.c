/* Whether the events' smallest angle around the ring is the one that the sensitivity assumes.
 *
 * Many scanners ignore pairs of crystals that are close together around the ring. The closer a
 * line's ends are, the farther from the axis it passes, so such a limit on the angle is a limit
 * on the radius. The events of every object also stop at some radius: that of its own edge. A
 * limit beyond the edge does no harm, and cannot be seen. A limit that cuts through the object
 * shows in one of two ways: the preview has activity where no line passes, or the events stop
 * more abruptly than an edge would make them. */
#include "evidence.h"

/* Puts the angle between each event's ends in scratch, in rising order, and returns the
 * smallest. */
static double sort_angles(const evidence *found)
{
    const check_input *input = &found->input;
    for (size_t k = 0; k < input->count; k++)
        found->scratch[k] =
            angle_between(azimuth_of(input->events[k].from), azimuth_of(input->events[k].to));
    return quantile(found->scratch, input->count, 0);
}

/* Call sort_angles first. */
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
    for (const object_cell *cell = activity->object;
         cell < activity->object + activity->object_count; cell++)
        share += hypot(cell->center[0], cell->center[1]) > radius ? cell->share : 0;
    return preview_is_sure_of(activity, share);
}

/* Whether the events with angles below a bound pass the axis on many sides. A hot spot at the
 * object's surface has a sharp edge too, but on one side only. */
static bool come_from_many_sides(const evidence *found, double below)
{
    int counts[SECTORS] = {0}, total = 0, sides = 0;
    for (size_t k = 0; k < found->input.count; k++) {
        const float *from = found->input.events[k].from, *to = found->input.events[k].to;
        if (angle_between(azimuth_of(from), azimuth_of(to)) < below) {
            counts[sector_of((float[]){from[0] + to[0], from[1] + to[1], 0})]++;
            total++;
        }
    }
    for (int sector = 0; sector < SECTORS; sector++)
        sides += 2 * SECTORS * counts[sector] > total;
    return 3 * sides >= SECTORS;
}

/* Counts the events in thin strips of angle, from the smallest on. Near the edge of a solid
 * object, a chord's length grows as the square root of its depth. So the outermost of four equal
 * strips has (1/4)^1.5 = 1/8 of their events. If a limit cuts them off, it has about 1/4.
 *
 * The strips must be thin, as attenuation flattens the growth further in. But crystals make the
 * angles discrete, so each strip is a whole number of their steps. A hot shell has an abrupt
 * edge too; unlike a cut object, it has fewer events in the next six strips. Call sort_angles
 * first. */
static bool events_stop_abruptly(const evidence *found)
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
            events_stop_abruptly(found));
}

/* How far an event's angle may be below the stated limit. The limit may be on the angle between
 * flat blocks, from which that of their crystals differs. */
static double angle_slack(const scanner *machine)
{
    return machine->azimuths ? M_PI / 12 : 0.01;
}

/* Whether the events' smallest angle is the stated limit, give or take two crystals. */
static bool reaches_stated_limit(const scanner *machine, double smallest)
{
    double crystal_angle = machine->pitch / machine->inner_radius;
    return smallest <= machine->min_angle + angle_slack(machine) + 2 * crystal_angle;
}

bool min_angle_cuts_object(const evidence *found)
{
    const scanner *machine = &found->input.data->machine;
    if (!found->input.given->computes_sensitivity)
        return false;
    /* Randoms stop at a limit too, but an object that is well within it is not harmed. */
    double radius = outermost_radius(found);
    if (!has_object_beyond(&found->activity, radius - found->activity.cell[0]))
        return false;
    if (reaches_stated_limit(machine, sort_angles(found)))
        return machine->min_angle > 0;
    return seems_cut(found, radius);
}

void check_angles(const evidence *found)
{
    const check_input *input = &found->input;
    const scanner *machine = &input->data->machine;
    if (!input->given->computes_sensitivity)
        return;
    double smallest = sort_angles(found), limit = machine->min_angle;
    double advised = floor(smallest * 1800 / M_PI - 0.01) / 10; /* degrees, rounded down to 0.1 */
    double below = count_below(found, limit - angle_slack(machine)) / (double)input->count;
    if (below > 0.05)
        warn("%.0f%% of the events have ends less than %g degrees apart around the ring, which the "
             "sensitivity leaves out; give --min-angle %g",
             100 * below, limit * 180 / M_PI, fmax(0, advised));
    else if (found->angle_cuts_object && !reaches_stated_limit(machine, smallest))
        warn("the events' ends are at least %g degrees apart around the ring, which cuts through "
             "the object, but the sensitivity counts closer pairs, so the image will be wrong "
             "towards its sides; if the scanner records no others, give --min-angle %g",
             advised, advised);
}
