/* An estimate of scatter. scatter_setup.c makes what serves every frame, and scatter_fit.c fits one
 * frame with it. */
#ifndef PET_SCATTER_H
#define PET_SCATTER_H

#include "pet/model.h"

enum { MAX_KNOTS = 8 }; /* a float8 */

struct skl_pet_scatter {
    skl_pet_model *coarse; /* on whose grid the activity is reconstructed and scattered */
    skl_pet_energy energy;
    coarse_scanner cylinder;
    float (*detectors)[3]; /* the cylinder's */
    skl_vector *mu, *sensitivity;

    /* A finer image, which is 0 well outside the object. The tails are the lines that meet no
     * other voxel of it. */
    box outline_grid;
    skl_vector *outline;

    /* An even sample of the scanner's pairs, as events and as rows of its crystals. */
    skl_vector *pairs, *rows;
    double pair_weight; /* the scanner's pairs for each in the sample */

    /* The frame. Every stride-th prompt is in the sample. */
    uint64_t prompts, seen, stride, sampled;
    skl_vector *sample;

    /* Its scatter is the table's times the scales. */
    skl_vector *table;
    float scales[MAX_KNOTS];
    bool is_fitted;
};

/* Local. */
box box_of_grid(const skl_pet_grid *grid);

skl_status check_energy(const skl_context *context, const skl_pet_energy *energy);

/* Local, from randoms.c: the delayed events that have been counted, over the candidate pairs. */
double randoms_of_a_pair(const skl_pet_randoms *randoms);

#endif
