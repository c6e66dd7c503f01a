/* Events that do not fit on the devices, and so pass through them once for each update. */
#ifndef PET_STREAM_H
#define PET_STREAM_H

#include "pet/chunk.h"

/* It starts with only its model and its settings set. */
typedef struct {
    skl_pet_model *model;
    const skl_pet_osem_settings *settings;
    batch rays;

    /* The pass that is going on. */
    const batch_visitor *visitor;
    subset_id subset;
    uint64_t seen;   /* events so far */
    uint64_t filled; /* slots of the batch, on each device */
} event_stream;

/* Makes the batch, for a list of `count` events and `budget` bytes of each device. */
skl_status stream_create(event_stream *self, uint64_t count, uint32_t subsets, uint64_t budget);
void stream_destroy(event_stream *self);

/* A pass is stream_begin, stream_add for each chunk of the list in turn, and stream_end. The
 * visitor sees the subset's rays during the last two. After a failure, begin anew. */
skl_status stream_begin(event_stream *self, subset_id subset, const batch_visitor *visitor);
skl_status stream_add(event_stream *self, skl_vector *events);
skl_status stream_end(event_stream *self);

#endif
