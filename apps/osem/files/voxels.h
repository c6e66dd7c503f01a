/* What the readers of image formats share. */
#ifndef OSEM_VOXELS_H
#define OSEM_VOXELS_H

#include "numbers.h"
#include "volume.h"

typedef struct {
    number_type type;
    bool swapped;
    double slope, intercept; /* a slope of 0 leaves the values as they are */
} voxel_encoding;

/* Gives the next bytes of the stored values. */
typedef bool voxel_source(void *state, void *data, size_t size);

/* Once the image has its size: allocates its values and fills them. */
bool voxels_read(voxel_source *next, void *state, voxel_encoding encoding, volume *image);

/* Interfile, in interfile.c. Its failures name the file. */
bool interfile_recognise(const input *file);
bool interfile_read(const input *header, volume *image);

#endif
