/* The axes of an image file: the scanner's, or those of a patient who lies in it in a given way.
 *
 * The reconstruction knows only the scanner's. Seen from the foot of the bed, their x points to the
 * right, y down and z out of the gantry, as on the mMR. A patient's are NIfTI's: right, anterior
 * and superior. Both have the scanner's centre as their origin. */
#ifndef OSEM_ORIENTATION_H
#define OSEM_ORIENTATION_H

#include <stdbool.h>

/* DICOM's patient positions: head or feet first, and supine, prone or on the right or left side. */
#define ORIENTATION_NAMES "scanner|HFS|HFP|FFS|FFP|HFDR|HFDL|FFDR|FFDL"

typedef enum {
    ORIENTATION_SCANNER,
    ORIENTATION_HFS,
    ORIENTATION_HFP,
    ORIENTATION_FFS,
    ORIENTATION_FFP,
    ORIENTATION_HFDR,
    ORIENTATION_HFDL,
    ORIENTATION_FFDR,
    ORIENTATION_FFDL,
    ORIENTATION_COUNT
} orientation;

const char *orientation_name(orientation axes);

/* In any letter case. A name that is no patient position gives ORIENTATION_SCANNER. */
orientation orientation_from_name(const char *name);

typedef struct {
    int axis, sign;
} signed_axis;

/* Where the scanner's x, y or z points in these axes. */
signed_axis orientation_direction(orientation axes, int scanner_axis);

/* "left", "anterior" and so on, for a direction in a patient's axes. */
const char *orientation_side(signed_axis direction);

/* Change the coordinates that an affine gives: from the scanner's to these axes, and back. */
void orientation_from_scanner(orientation axes, double affine[3][4]);
void orientation_to_scanner(orientation axes, double affine[3][4]);

#endif
