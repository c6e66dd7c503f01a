/* The rays of one call of skl_pet_osem_add_events, and which of them belong to a subset. */
#ifndef PET_CHUNK_H
#define PET_CHUNK_H

#include "pet/batch.h"

typedef struct {
    skl_vector *rays; /* one for each event, spread evenly over the devices */
    uint64_t first;   /* the index of its first event in the whole list */
} chunk;

/* Event i of the list is in subset i mod count. */
typedef struct {
    uint32_t index, count;
} subset_id;

/* Makes the rays of a chunk whose `first` is set. Events outside the subset become misses; subset 0
 * of 1 keeps all. The caller destroys the rays, even after a failure. */
skl_status chunk_make_rays(skl_pet_model *model, const skl_pet_osem_settings *settings,
                           skl_vector *events, subset_id wanted, chunk *self);

/* The most elements of a vector that a device holds, once they are spread evenly. */
uint64_t even_share(const skl_pet_model *model, const skl_vector *vector);

/* The slots that one subset's rays of this chunk take on a device. They are the same for every
 * subset and every device: enough for the one that has the most. */
uint64_t chunk_slots(const skl_pet_model *model, const chunk *self, uint32_t subsets);

/* The subset's rays of this chunk, for batch_select. */
ray_selection chunk_select(const skl_pet_model *model, const chunk *self, subset_id wanted);

#endif
