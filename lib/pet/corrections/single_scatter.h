/* What an estimate of scatter shares with skl_pet_single_scatter. */
#ifndef PET_SINGLE_SCATTER_H
#define PET_SINGLE_SCATTER_H

#include "pet/internal.h"
#include "pet/records.h"

/* Local. */
coarse_grid coarse_grid_of(const skl_pet_grid *grid);

skl_status check_energy(const skl_context *context, const skl_pet_energy *energy);

#endif
