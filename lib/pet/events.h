/* A reconstruction's list of events, which gives each update its subset as batches of rays. */
#ifndef PET_EVENTS_H
#define PET_EVENTS_H

#include "pet/resident.h"
#include "pet/stream.h"

/* It must not move. */
typedef struct {
    skl_pet_model *model;
    skl_pet_osem *owner; /* for settings.replay */
    skl_pet_osem_settings settings;
    skl_pet_seconds seconds;
    uint64_t count;
    uint32_t subsets; /* 0 while events can be added */
    bool is_broken;   /* making the subsets has failed, and may have lost events */

    bool is_streaming; /* which of these two is in use */
    resident_events resident;
    event_stream stream;

    bool is_replaying;        /* settings.replay is running */
    skl_status replay_status; /* the first failure of the chunks that it has given */
} event_list;

/* Local. settings may be NULL. */
void events_init(event_list *self, skl_pet_model *model, const skl_pet_osem_settings *settings,
                 skl_pet_osem *owner);
void events_destroy(event_list *self);

/* These are skl_pet_osem_add_events and skl_pet_osem_make_subsets. */
skl_status events_add(event_list *self, skl_vector *events);
skl_status events_make_subsets(event_list *self, uint32_t subsets);

/* Shows the visitor each batch of a subset, sorted and with its bounding boxes. */
skl_status events_visit(event_list *self, uint32_t subset, const batch_visitor *visitor);

#endif
