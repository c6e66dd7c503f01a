#include "orientation.h"

#include <string.h>
#include <strings.h>

/* The sides of the patient that the scanner's x, y and z point to. Every patient position is HFS
 * turned about the bed's length, about the vertical or both, so all are left-handed. The scanner's
 * own row is the identity. */
static const struct {
    const char *name, *sides;
} positions[ORIENTATION_COUNT] = {
    [ORIENTATION_SCANNER] = {"scanner", "RAS"}, [ORIENTATION_HFS] = {"HFS", "LPI"},
    [ORIENTATION_HFP] = {"HFP", "RAI"},         [ORIENTATION_FFS] = {"FFS", "RPS"},
    [ORIENTATION_FFP] = {"FFP", "LAS"},         [ORIENTATION_HFDR] = {"HFDR", "PRI"},
    [ORIENTATION_HFDL] = {"HFDL", "ALI"},       [ORIENTATION_FFDR] = {"FFDR", "ARS"},
    [ORIENTATION_FFDL] = {"FFDL", "PLS"},
};

const char *orientation_name(orientation axes)
{
    return positions[axes].name;
}

orientation orientation_from_name(const char *name)
{
    for (int axes = 0; axes < ORIENTATION_COUNT; axes++)
        if (strcasecmp(name, positions[axes].name) == 0)
            return (orientation)axes;
    return ORIENTATION_SCANNER;
}

signed_axis orientation_direction(orientation axes, int scanner_axis)
{
    static const char letters[] = "LRPAIS";
    int place = (int)(strchr(letters, positions[axes].sides[scanner_axis]) - letters);
    return (signed_axis){place / 2, place % 2 ? 1 : -1};
}

const char *orientation_side(signed_axis direction)
{
    static const char *const sides[3][2] = {
        {"left", "right"}, {"posterior", "anterior"}, {"inferior", "superior"}};
    return sides[direction.axis][direction.sign > 0];
}

/* Subtracting from 0 leaves no negative zeros, which would reach headers and digests. */
static void copy_row(const double from[4], int sign, double to[4])
{
    for (int column = 0; column < 4; column++)
        to[column] = sign > 0 ? from[column] : 0 - from[column];
}

void orientation_from_scanner(orientation axes, double affine[3][4])
{
    double old[3][4];
    memcpy(old, affine, sizeof old);
    for (int axis = 0; axis < 3; axis++) {
        signed_axis direction = orientation_direction(axes, axis);
        copy_row(old[axis], direction.sign, affine[direction.axis]);
    }
}

void orientation_to_scanner(orientation axes, double affine[3][4])
{
    double old[3][4];
    memcpy(old, affine, sizeof old);
    for (int axis = 0; axis < 3; axis++) {
        signed_axis direction = orientation_direction(axes, axis);
        copy_row(old[direction.axis], direction.sign, affine[axis]);
    }
}
