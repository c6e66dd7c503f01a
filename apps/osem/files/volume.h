/* Three-dimensional NIfTI images in one file or as .hdr with .img, gzipped or not. */
#ifndef OSEM_VOLUME_H
#define OSEM_VOLUME_H

#include "common/output.h"
#include "osem/grid.h"

/* Row r of the affine gives world coordinate r, in mm, of (i, j, k, 1). */
typedef struct {
    uint32_t size[3];
    double affine[3][4];
    float *values; /* scaled and finite, with i fastest; the caller frees them, even on failure */
    uint64_t nan_count; /* voxels that were not a number, as masks leave them, and are now 0 */
} volume;

/* NIfTI-1 or NIfTI-2, of any integer or real type and either byte order. */
bool volume_read(const char *path, volume *image);

/* Reads an image that must have the grid's voxels, though its axes may be flipped or in another
 * order, into the grid's order. */
bool volume_read_on_grid(const char *path, const skl_pet_grid *grid, float *values,
                         uint64_t *nan_count);

bool volume_is_named_well(const char *path);

/* NIfTI-1 float32, gzipped if the name says so. The same image always gives the same bytes. */
bool volume_write(output *file, const skl_pet_grid *grid, const float *values);

#endif
