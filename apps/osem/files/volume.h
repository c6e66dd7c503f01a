/* Images in files: NIfTI, in one file or as .hdr with .img and gzipped or not, and Interfile. */
#ifndef OSEM_VOLUME_H
#define OSEM_VOLUME_H

#include "common/output.h"
#include "keys.h"
#include "osem/grid.h"
#include "osem/orientation.h"

/* Row r of the affine gives world coordinate r, in mm, of (i, j, k, 1). */
typedef struct {
    uint32_t size[3];
    double affine[3][4];
    float *values; /* scaled and finite, with i fastest; the caller frees them, even on failure */
    uint64_t nan_count; /* voxels that were not a number, as masks leave them, and are now 0 */
    bool names_axes;    /* the file says which axes its affine is in */
    orientation axes;   /* those, if so */
    key_damage damage;  /* of an Interfile header */
} volume;

/* Reads one volume of NIfTI-1, NIfTI-2 or Interfile. It may have any integer or real type, and
 * either byte order. */
bool volume_read(const char *path, volume *image);

/* Whether i, j and k run along the scanner's x, y and z, if the affine is in these axes. */
bool volume_runs_along(const volume *image, orientation axes);

/* STIR writes NIfTI in the patient's axes with z = 0 at the first plane, although it means the
 * middle plane to lie at the scanner's centre. The first function tells whether an image looks
 * like that. The second moves its middle plane to z = 0; its affine must be in the scanner's
 * axes by then. */
bool volume_starts_as_in_stir(const volume *image, orientation axes);
void volume_centre_planes(volume *image);

/* Copies an image that must have the grid's voxels, though its axes may be flipped or in another
 * order, into the grid's order. Its affine is in the scanner's axes. */
bool volume_copy_to_grid(const volume *image, const skl_pet_grid *grid, float *values);

/* Whether the path ends in .nii or .nii.gz, as that of an image to be written must. */
bool volume_has_nifti_name(const char *path);

/* NIfTI cannot say how the patient lay, so a file in a patient's axes has this description, and
 * then the position's name. */
#define VOLUME_PATIENT_AXES "skelter: patient axes, "

enum { VOLUME_MAX_FRAMES = INT16_MAX };

/* Zeroed, it is a three-dimensional image in the scanner's axes. */
typedef struct {
    orientation axes;     /* they change the affine, and never the order of the voxels */
    uint32_t frame_count; /* from 1 on, the image has a fourth dimension */
    double frame_seconds; /* the step along that; 0 if the frames are not evenly spaced */
} volume_form;

/* NIfTI-1 float32, gzipped if the name says so. Frames follow one another in the values. The same
 * image always gives the same bytes. */
bool volume_write_as(output *file, const skl_pet_grid *grid, volume_form form, const float *values);

static inline bool volume_write(output *file, const skl_pet_grid *grid, const float *values)
{
    return volume_write_as(file, grid, (volume_form){0}, values);
}

#endif
