/* A model's normalisation on the devices. */
#ifndef PET_NORMALISATION_H
#define PET_NORMALISATION_H

#include "pet/scanner.h"

/* Zeroed, there is none. */
typedef struct {
    normalisation_rule rule;
    skl_vector *faces, *table; /* as in kernels/pet/corrections/normalisation.cl */
    double ceiling;            /* a power of two that no pair's factor exceeds */
    uint64_t bytes;            /* of the table */
} normaliser;

void normaliser_destroy(normaliser *self);

/* Fails if the model's normalisation is for another number of crystals. */
skl_status normaliser_check_scanner(const skl_pet_model *model, const skl_pet_scanner *scanner);

/* Multiplies the terms of the rays of the pairs from number `first` on by their normalisation, over
 * the ceiling. Without a normalisation it does nothing, and the ceiling is 1. */
skl_status normalise_rays(skl_pet_model *model, const scanner_tables *scanner, uint64_t first,
                          skl_vector *slots, skl_vector *rays);
double normaliser_ceiling(const skl_pet_model *model);

/* Fails unless these are events and their pairs of crystals. `caller` starts the message. */
skl_status check_events_and_pairs(const skl_context *context, const char *caller,
                                  const skl_vector *pairs, const skl_vector *events);

#endif
