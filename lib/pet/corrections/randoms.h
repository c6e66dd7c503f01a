/* What the fit of scatter needs of an estimate of randoms, besides the public calls. */
#ifndef PET_RANDOMS_H
#define PET_RANDOMS_H

#include "skelter_pet.h"

/* Local. The delayed events that have been counted, over the number of candidate pairs. */
double randoms_mean_per_pair(const skl_pet_randoms *randoms);

#endif
