/* A scan may be sorted by time or by place, so the sample must be spread evenly over it; but its
 * length is not known until it has been read.
 *
 * Event i is picked if the fractional part of i / golden ratio is below a limit. These fractions
 * are spread evenly over any run of events, and the picks come in uneven steps that do not beat
 * against a pattern in the file. The limit falls as more events are seen, which drops some of the
 * earlier picks. What is left depends only on the last limit, and so not on the chunks or the
 * ranks. */
#include "sampler.h"

#include "vectors.h"

#include <assert.h>
#include <stdlib.h>

/* Of the first n fractions, the number under a limit L differs from n L by no more than the sum of
 * a + 1 over the terms a of the step's continued fraction, as far as its denominators reach n. For
 * the 2^42 events that a file can have, that is 226. So a sample never outgrows its capacity. */
enum { MARGIN = 256 };

bool sampler_open(sampler *self, skl_context *context)
{
    *self = (sampler){.kept = allocate(SAMPLE_CAPACITY, sizeof *self->kept, "a sample of events")};
    return all_ok(self->kept != NULL) &&
           create_per_device(context, "skl_pet_event", SAMPLE_CAPACITY, &self->events) &&
           create_per_device(context, "uint", SAMPLE_CAPACITY, &self->positions);
}

void sampler_close(sampler *self)
{
    discard(&self->events);
    discard(&self->positions);
    free(self->kept);
    *self = (sampler){0};
}

uint64_t sampler_limit(uint64_t seen)
{
    return seen <= SAMPLE_CAPACITY ? UINT64_MAX : UINT64_MAX / seen * (SAMPLE_CAPACITY - MARGIN);
}

void sampler_lower_limit(sampler *self, uint64_t limit)
{
    size_t left = 0;
    for (size_t k = 0; k < self->kept_count; k++)
        if (self->kept[k].index * SAMPLE_STEP <= limit)
            self->kept[left++] = self->kept[k];
    self->kept_count = left;
}

bool sampler_collect(sampler *self, uint64_t device, uint32_t count, uint64_t first_index)
{
    assert(self->kept_count + count <= SAMPLE_CAPACITY);
    uint64_t first = device * SAMPLE_CAPACITY;
    skl_part events, positions;
    if (!skelter_ok(skl_vector_acquire_range(self->events, SKL_READ, first, count, &events)))
        return false;
    bool ok =
        skelter_ok(skl_vector_acquire_range(self->positions, SKL_READ, first, count, &positions));
    for (uint32_t k = 0; ok && k < count; k++)
        self->kept[self->kept_count++] = (sampled_event){
            first_index + ((uint32_t *)positions.data)[k], ((skl_pet_event *)events.data)[k]};
    ok = ok && skelter_ok(skl_vector_release(self->positions));
    return skelter_ok(skl_vector_release(self->events)) && ok;
}

static int compare_indices(const void *one, const void *other)
{
    uint64_t a = ((const sampled_event *)one)->index, b = ((const sampled_event *)other)->index;
    return (a > b) - (a < b);
}

bool sampler_gather(const sampler *self, skl_pet_event **events, size_t *count)
{
    int total = 0;
    sampled_event *all = job_gather(self->kept, (int)self->kept_count, sizeof *all, &total);
    if (!all)
        return false;
    *count = (size_t)total;
    qsort(all, *count, sizeof *all, compare_indices);
    *events = allocate(*count, sizeof **events, "a sample of events");
    for (size_t k = 0; *events && k < *count; k++)
        (*events)[k] = all[k].event;
    free(all);
    return all_ok(*events != NULL);
}
