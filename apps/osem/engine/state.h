/* The engine itself, for the files that carry out engine.h. */
#ifndef ENGINE_STATE_H
#define ENGINE_STATE_H

#include "image.h"
#include "projector.h"

/* The events: on the devices with a batch for each subset, or passing through a single batch. */
typedef struct {
    engine_source source;
    uint64_t total; /* over all ranks */
    uint32_t subsets;
    bool streaming, deals_by_place;
    uint64_t rounds;  /* that it takes to upload a subset if streaming, and otherwise all */
    uint64_t portion; /* of one subset, on one device, in one round */
    projector work;
    batch *batches;
    uint32_t batch_count;
    skl_vector *staging[2]; /* one is filled while the other is in use */
    unsigned turn;
    bool has_failed; /* this rank could not read a batch, and the others have yet to hear of it */
} event_store;

struct engine {
    engine_settings settings;
    device_set devices;
    lattice grid;
    engine_seconds seconds;

    uint32_t map_count;
    uint64_t map_voxels;   /* of all mu-maps together */
    skl_vector *maps, *mu; /* their lattices, and their values one map after another */
    bool attenuate_events;

    skl_vector *sensitivity, *image;
    double level; /* of the image: between its mean and its greatest value */
    gaussian psf;
    skl_vector *blurred_image, *blurred_errors; /* NULL without a PSF */

    skl_vector *sums, *narrow_sums, *shares, *peaks;
    skl_vector *outcomes; /* one on each device */
    outcome *outcomes_read;
    event_store events;
};

/* Device memory that the images and the mu-maps leave free. */
uint64_t engine_spare_memory(const engine *self);

/* Must follow any change to the image. Waits for the devices. */
bool engine_measure_image(engine *self);

/* How many batches make up a subset, and one of them, valid until the next call. */
uint64_t events_batch_count(const engine *self);
bool events_get_batch(engine *self, uint32_t subset, uint64_t number, const batch **lines);
void events_destroy(event_store *events);

#endif
