/* Events that stay on the devices for all updates. */
#ifndef PET_RESIDENT_H
#define PET_RESIDENT_H

#include "pet/chunk.h"

/* With only its model and its settings set, it is empty. */
typedef struct {
    skl_pet_model *model;
    const skl_pet_osem_settings *settings;

    /* Until the subsets are made. */
    chunk *chunks;
    size_t chunk_count, chunk_capacity;
    uint64_t held; /* the chunks' rays on each device */

    /* Afterwards. */
    uint32_t subsets;
    batch *batches; /* [round][subset] */
    size_t batch_count;
} resident_events;

/* Local. Whether these events fit beside the earlier ones, in `budget` bytes of each device. */
bool resident_has_room(const resident_events *self, const skl_vector *events, uint64_t budget);

/* Appends some events, of which the first has this index in the list. */
skl_status resident_add(resident_events *self, skl_vector *events, uint64_t first);

/* Turns the chunks into sorted batches. If that would take more than `budget` bytes of a device, it
 * changes nothing and sets `fits` to false. */
skl_status resident_make_subsets(resident_events *self, uint32_t subsets, uint64_t budget,
                                 bool *fits);

skl_status resident_visit(const resident_events *self, uint32_t subset,
                          const batch_visitor *visitor);

/* Frees everything, and leaves it empty. */
void resident_clear(resident_events *self);

#endif
