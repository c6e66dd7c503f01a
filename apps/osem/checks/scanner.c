/* The scanner by itself: its unit, its axis and its origin. */
#include "evidence.h"

/* The smallest distance of a crystal from the line through the scanner's middle along an axis. */
static double bore_radius(const scanner *machine, const box *crystals, int axis)
{
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    double radius = INFINITY;
    for (uint32_t row = 0; row < machine->crystal_count; row++)
        radius = fmin(radius, hypot(machine->crystals[row][u] - box_middle(crystals, u),
                                    machine->crystals[row][v] - box_middle(crystals, v)));
    return radius;
}

/* The smallest scanners are some 40 mm across, with crystals of about 0.8 mm. A clinical one in cm
 * is of that size too, but its crystals are then half as far apart. */
static bool check_unit(const char *name, const scanner *machine, const box *crystals)
{
    double size = fmax(box_width(crystals), box_side(crystals, 2));
    const char *unit = size < 4                             ? "m"
                       : size < 120 && machine->pitch < 0.6 ? "cm"
                       : box_width(crystals) > 10000        ? "micrometres"
                                                            : NULL;
    if (unit)
        warn("the scanner %s is %.3g mm across, with crystals %.2g mm apart, as if its unit were "
             "%s; --scanner takes positions in mm",
             name, box_width(crystals), machine->pitch, unit);
    return !unit;
}

bool check_scanner(const settings *given, const scanner *machine)
{
    if (machine->kind == SCANNER_NONE || machine->kind == SCANNER_MMR)
        return true;
    const char *name = given->scanner ? given->scanner : "beside the header";
    box crystals = box_of_crystals(machine);
    if (!check_unit(name, machine, &crystals))
        return false;

    /* Only the default grid and field of view rest on the z axis. */
    static const char cure[] = "or give --size, --voxel, --center and a --fov-radius that holds "
                               "the object";
    bool matters = (given->computes_sensitivity && given->fov_radius == 0) || given->size[0] == 0 ||
                   given->voxel[0] == 0;
    /* The scanner's axis is the one along which its bore is widest. */
    double bore = bore_radius(machine, &crystals, 2);
    for (int axis = 0; axis < 2; axis++) {
        if (bore_radius(machine, &crystals, axis) > 2 * bore + machine->pitch) {
            if (matters)
                warn("the axis of the scanner %s is %c, not z, so the default field of view is "
                     "only %.3g mm in radius; exchange %c and z in --scanner and in any end "
                     "points, %s",
                     name, 'x' + axis, machine->inner_radius, 'x' + axis, cure);
            return false;
        }
    }
    double x = box_middle(&crystals, 0), y = box_middle(&crystals, 1);
    bool is_ring = bore > box_width(&crystals) / 4;
    if (!is_ring || hypot(x, y) < 0.3 * bore ||
        (hypot(x, y) < bore && machine->inner_radius > 0.7 * bore))
        return true;
    if (matters)
        warn("the middle of the scanner %s is at x %.4g and y %.4g mm, off the z axis that the "
             "default field of view is about; centre --scanner and any end points, %s",
             name, x, y, cure);
    return false;
}
