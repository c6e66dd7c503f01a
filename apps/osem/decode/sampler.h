/* The few events that the checks judge a scan by, picked while the scan is decoded. */
#ifndef OSEM_SAMPLER_H
#define OSEM_SAMPLER_H

#include "feed.h"

typedef struct {
    uint64_t index;
    skl_pet_event event;
} sampled_event;

/* Zeroed, it is closed. */
typedef struct {
    skl_vector *events, *positions; /* what each device has picked from the last chunk */
    sampled_event *kept;            /* by this rank */
    size_t kept_count;
} sampler;

/* Collective. Close the sampler whether or not this succeeds. */
bool sampler_open(sampler *self, skl_context *context);
void sampler_close(sampler *self);

/* The sample_limit for a scan of which so many events have been seen. */
uint64_t sampler_limit(uint64_t seen);

/* Local. Drops the events that are not in the sample under a new, lower limit. */
void sampler_lower_limit(sampler *self, uint64_t limit);

/* Local. Keeps the events that one of this rank's devices, numbered over all ranks, has picked. */
bool sampler_collect(sampler *self, uint64_t device, uint32_t count, uint64_t first_index);

/* Collective. The first rank gets the sample in the file's order, and frees it. */
bool sampler_gather(const sampler *self, skl_pet_event **events, size_t *count);

#endif
