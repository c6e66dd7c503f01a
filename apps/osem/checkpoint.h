/* The file from which a reconstruction resumes. Local: one rank writes and reads it.
 *
 * Version 1, little-endian: the 8 bytes "SKLOSEM\n"; five 64-bit numbers, which are the version,
 * the two digests, the number of voxels and the steps done; the sensitivity and the image as
 * float32; and the 64-bit XXH3 of all that. */
#ifndef OSEM_CHECKPOINT_H
#define OSEM_CHECKPOINT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t input_digest, options_digest, voxels;
    uint64_t steps;
    float *sensitivity, *image;
} checkpoint;

bool checkpoint_save(const char *path, const checkpoint *state);

/* Fills in the steps and the images, if the file has the state's digests and voxels. */
bool checkpoint_load(const char *path, checkpoint *state);

#endif
