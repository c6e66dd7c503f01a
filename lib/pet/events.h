/* A list of events as batches of rays, subset by subset. The batches stay on the devices if they
 * fit. Otherwise they are made anew for each update, from events that the caller replays. */
#ifndef PET_EVENTS_H
#define PET_EVENTS_H

#include "pet/batch.h"

/* What an update does with each batch of its subset. */
typedef struct {
    skl_status (*visit)(void *state, const batch *rays);
    void *state;
} batch_visitor;

/* The rays of one call of events_add, in even parts. */
typedef struct {
    skl_vector *rays;
    uint64_t first; /* the index of its first event in the list */
} chunk;

/* One replay in progress. */
typedef struct {
    const batch_visitor *visitor; /* NULL between replays */
    uint32_t subset;
    uint64_t count;  /* events so far */
    uint64_t filled; /* slots of the batch, on each device */
    skl_status status;
} stream;

typedef struct {
    skl_pet_model *model;
    skl_pet_osem *owner; /* for replay */
    skl_pet_osem_settings settings;
    skl_pet_seconds seconds;
    uint64_t count;
    uint32_t subsets; /* 0 while the list is open */
    bool is_broken;   /* a failure has left it incomplete */
    bool is_streaming;

    /* Until the subsets are made. */
    chunk *chunks;
    size_t chunk_count, chunk_capacity;
    uint64_t held; /* their rays, on each device */

    /* [round][subset], or the single one that is streamed through. */
    batch *batches;
    size_t batch_count;
    stream replay;
} event_list;

/* A list starts zeroed, but for its first three fields. These are skl_pet_osem_add_events and
 * skl_pet_osem_make_subsets. */
skl_status events_add(event_list *self, skl_vector *events);
skl_status events_make_subsets(event_list *self, uint32_t subsets);
void events_destroy(event_list *self);

/* Shows the visitor each batch of a subset, sorted and with its windows. */
skl_status events_visit(event_list *self, uint32_t subset, const batch_visitor *visitor);

/* ---- Between events.c and stream.c ------------------------------------------------------ */

/* Device memory that the list may take. */
uint64_t events_budget(const event_list *self);

/* A chunk of the events' rays, for the caller to destroy even after a failure. Only the events with
 * indices of `residue` mod stride in the chunk become rays, and the others misses. */
skl_status events_make_rays(const event_list *self, skl_vector *events, uint64_t residue,
                            uint64_t stride, skl_vector **rays);

/* How many slots one subset of a chunk needs on each device, and its events' index in the chunk,
 * mod subsets. */
uint64_t chunk_slots(const event_list *self, const chunk *part);
uint64_t chunk_residue(const event_list *self, const chunk *part, uint32_t subset);

skl_status stream_create(event_list *self);
skl_status stream_add(event_list *self, skl_vector *events);
skl_status stream_visit(event_list *self, uint32_t subset, const batch_visitor *visitor);

#endif
