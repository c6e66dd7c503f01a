/* A scanner's normalisation, checked and on the devices. */
#ifndef PET_NORMALISER_H
#define PET_NORMALISER_H

#include "pet/kernels.h"
#include "pet/scanner.h"

/* Zeroed, it stands for no normalisation. */
typedef struct {
    normalisation_settings settings;
    skl_vector *faces, *table; /* as in kernels/pet/corrections/normalisation.cl */
    double upper_bound;        /* a power of two that no pair's factor exceeds */
    uint64_t bytes;            /* of the table */
} normaliser;

/* `self` starts zeroed, and its table may take spare_bytes of each device. Destroy it even after a
 * failure. */
skl_status normaliser_create(skl_context *context, const skl_pet_scanner *scanner,
                             const skl_pet_normalisation *given, uint64_t spare_bytes,
                             normaliser *self);
void normaliser_destroy(normaliser *self);

/* Fails if the normalisation is for another number of crystals. */
skl_status normaliser_check_scanner(const skl_context *context, const normaliser *self,
                                    const skl_pet_scanner *scanner);

/* `rays` are those of the scanner's pairs from number `first` on, and `slots` is an index view of
 * them. Scales each ray's multiplier by its pair's normalisation over normaliser_upper_bound, so
 * that none grows. Without a normalisation it does nothing, and the bound is 1. */
skl_status normalise_rays(kernel_set *kernels, const normaliser *self,
                          const scanner_tables *scanner, uint64_t first, skl_vector *slots,
                          skl_vector *rays);
double normaliser_upper_bound(const normaliser *self);

#endif
