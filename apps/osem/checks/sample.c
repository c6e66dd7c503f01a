/* A scan may be sorted by time or by place, so the sample is drawn from stretches that are spread
 * evenly from the first used event to the last. A stretch is a fraction of a block, so that a few
 * dozen blocks are read however long the scan is; in a short scan the stretches cover everything.
 * Within a stretch the steps are uneven, so as not to beat with a pattern in the file. */
#include "sample.h"

#include "geometry.h"

#include <math.h>

enum { STRETCHES = 32, EVENTS_PER_STRETCH = SAMPLE_CAPACITY / STRETCHES };

static size_t draw_events(cursor *source, engine_event *events)
{
    static const double golden_ratio = 1.618033988749895;
    uint64_t used = source->index->used;
    if (used <= SAMPLE_CAPACITY)
        return cursor_read(source, 0, 1, used, events) ? used : 0;

    uint64_t length = source->index->source->block_capacity / 4;
    length = length < EVENTS_PER_STRETCH ? EVENTS_PER_STRETCH : length;
    length = length > used / STRETCHES ? used / STRETCHES : length;
    for (uint64_t k = 0; k < SAMPLE_CAPACITY; k++) {
        uint64_t stretch = k / EVENTS_PER_STRETCH, step = k % EVENTS_PER_STRETCH;
        uint64_t first = step * length / EVENTS_PER_STRETCH;
        uint64_t width = (step + 1) * length / EVENTS_PER_STRETCH - first;
        uint64_t index = (used - length) * stretch / (STRETCHES - 1) + first +
                         (uint64_t)(fmod((double)k * golden_ratio, 1) * (double)width);
        if (!cursor_read(source, index, 1, 1, &events[k]))
            return 0;
    }
    return SAMPLE_CAPACITY;
}

/* An event whose ends are one point, such as a row of zeros that pads an array, adds nothing to the
 * image, and says nothing of the scan. */
size_t sample_events(cursor *source, engine_event *events)
{
    size_t drawn = draw_events(source, events), kept = 0;
    for (size_t k = 0; k < drawn; k++)
        if (segment_of(&events[k]).length > 0)
            events[kept++] = events[k];
    return kept;
}
