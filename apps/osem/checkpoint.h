/* The file from which a reconstruction resumes. Local: one rank writes and reads it.
 *
 * Version 1, little-endian: the 8 bytes "SKLOSEM\n"; five 64-bit numbers, which are the version,
 * the two digests, the number of voxels and the steps done; the sensitivity and the image as
 * float32; and the 64-bit XXH3 of all that.
 *
 * Version 2 is written once a frame of --frames is finished. It has a sixth number, that of the
 * finished frames, and their final images follow the image. */
#ifndef OSEM_CHECKPOINT_H
#define OSEM_CHECKPOINT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t input, options;
} checkpoint_digests;

typedef struct {
    checkpoint_digests digests;
    uint64_t voxels, steps;
    float *sensitivity, *image;

    uint64_t frame_count, finished_count;
    float *finished; /* with room for every frame; NULL if there is only one */
} checkpoint;

bool checkpoint_save(const char *path, const checkpoint *state);

typedef enum {
    CHECKPOINT_LOADED,
    CHECKPOINT_UNUSABLE, /* it cannot be read, is damaged, or is none of this release's */
    CHECKPOINT_OTHER_INPUT,
    CHECKPOINT_OTHER_OPTIONS
} checkpoint_outcome;

/* Fills in the state, if the file has the same number of voxels and one of the `count` accepted
 * pairs of digests. `match` becomes the index of the first such pair. Any other outcome also sets
 * the failure's message. */
checkpoint_outcome checkpoint_load(const char *path, const checkpoint_digests *accepted, int count,
                                   checkpoint *state, int *match);

#endif
