/* Every choice of a run, from the command line, the scan's headers and the defaults. */
#ifndef OSEM_PLAN_H
#define OSEM_PLAN_H

#include "scan.h"

typedef struct {
    skl_pet_settings model;
    double fov_radius; /* the sensitivity is 0 farther than this from the z axis; 0 for no limit */
    uint64_t pair_count, default_pairs, sampled_pairs; /* 0 unless the sensitivity is computed */
    double scale;     /* of the final image, as the file's header asks */
    orientation axes; /* of the files that are written, and of the mu-maps */
    uint32_t subsets; /* the largest number that a frame has */
    uint64_t steps;   /* updates, of all frames together */
} plan;

/* Local. A failure means that the command line does not suit the scan. */
bool plan_make(plan *self, const settings *given, scan *data);

/* Local. Sets the numbers of pairs. It needs the model, as the default depends on its devices. */
void plan_choose_pairs(plan *self, const settings *given, const scanner *machine,
                       const skl_pet_model *model);

/* Local. For a frame with so many prompts. */
uint32_t plan_subsets(const settings *given, uint64_t events);

/* Tells the user what was found and chosen, and what looks unwise. */
void plan_announce(const plan *self, const settings *given, const scan *data);

#endif
