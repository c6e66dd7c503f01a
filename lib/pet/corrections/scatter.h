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

    /* A finer image of mu, which is 0 well outside the object. The tails are the lines that pass
     * only through its zeros, and so cannot have unscattered true events. */
    coarse_grid object_grid;
    skl_vector *object_mask;

    /* An even sample of the scanner's pairs, as events and as rows of its crystals. */
    skl_vector *pairs, *rows;
    double pair_weight; /* how many of the scanner's pairs each of them stands for */

    /* The frame. Every stride-th prompt is in the sample. */
    uint64_t prompts, seen, stride, sampled;
    skl_vector *sample;

    /* The frame's scatter is the single scatter in the table, times a scale that is linear along z
     * between these values. */
    skl_vector *table;
    float scales[MAX_KNOTS];
    bool is_fitted;
};

#endif
