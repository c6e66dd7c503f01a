/* Each kind of event has its number fixed in advance. Its times are drawn one at a time in rising
 * order, so none need be stored or sorted, and the three kinds are merged by always taking the
 * earliest. */
#include "acquisition.h"

#include "random.h"

#include "common/failure.h"

#include <inttypes.h>
#include <stdio.h>

/* Decays without a detected pair, after which the scan is given up. */
enum { MAX_DECAYS = 1000000 };

/* Draws the time of the next event. Measured as a share of the expected events, each of the n that
 * are left lies uniformly in the share that is still ahead. The share after the earliest of them is
 * therefore `ahead` times the n-th root of a uniform number. Inverting the decay curve turns that
 * share into a time. */
static void schedule(arrivals *self, double duration, uint64_t *state)
{
    if (self->left == 0) {
        self->next = HUGE_VAL;
        return;
    }
    self->ahead *= exp(-draw_exponential(state) / (double)self->left--);
    double past = 1 - self->ahead;
    self->next = self->decay_rate > 0
                     ? -log1p(past * expm1(-self->decay_rate * duration)) / self->decay_rate
                     : past * duration;
    self->next = fmin(self->next, nextafter(duration, 0));
}

static uint64_t draw_poisson(uint64_t *state, double mean)
{
    uint64_t count = 0;
    double waited = draw_exponential(state);
    for (; waited < mean; count++)
        waited += draw_exponential(state);
    return count;
}

static bool draw_pair(acquisition *self, coincidence *event)
{
    photon_hit hits[2];
    uint64_t annihilations = photons_draw_pair(&self->tracker, MAX_DECAYS, hits);
    if (annihilations == 0)
        return FAIL("no pair was detected in %d decays; widen --energy-window", MAX_DECAYS);
    event->crystals[0] = hits[0].crystal;
    event->crystals[1] = hits[1].crystal;
    event->scatterings = hits[0].scatterings + hits[1].scatterings;
    event->tof = (hits[0].flight - hits[1].flight) / 2 +
                 self->scan->tof_fwhm / sqrt(8 * M_LN2) * draw_normal(&self->tracker.state);
    self->annihilations += annihilations;
    self->scattered += event->scatterings > 0;
    self->multiply_scattered += event->scatterings > 1;
    return true;
}

/* Randoms need two decays at once, so their rate falls twice as fast as that of pairs. The delayed
 * window is as wide as the prompt one, so there are as many delayed events as randoms on
 * average. */
bool acquisition_open(acquisition *self, const emission *scan, const photon_physics *physics,
                      const timing *clock)
{
    *self = (acquisition){.scan = scan, .clock = *clock};
    if (!photons_open(&self->tracker, scan->object, physics, scan->seed))
        return false;
    uint64_t *state = &self->tracker.state;
    uint64_t randoms = (uint64_t)(scan->random_share * (double)scan->count);
    const uint64_t counts[KIND_COUNT] = {scan->count - randoms, randoms,
                                         draw_poisson(state, (double)randoms)};
    double decay_rate = clock->half_life > 0 ? M_LN2 / clock->half_life : 0;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        self->kinds[kind] =
            (arrivals){.count = counts[kind],
                       .left = counts[kind],
                       .decay_rate = kind == KIND_PAIR ? decay_rate : 2 * decay_rate,
                       .ahead = 1};
        schedule(&self->kinds[kind], clock->duration, state);
    }

    /* If one pair can be detected, the searches for single photons will end. */
    coincidence trial;
    bool ok = draw_pair(self, &trial);
    self->annihilations = self->scattered = self->multiply_scattered = 0;
    return ok;
}

void acquisition_close(acquisition *self)
{
    photons_close(&self->tracker);
}

static coincidence_kind earliest(const acquisition *self)
{
    int first = 0;
    for (int kind = 1; kind < KIND_COUNT; kind++)
        first = self->kinds[kind].next < self->kinds[first].next ? kind : first;
    return (coincidence_kind)first;
}

bool acquisition_is_over(const acquisition *self)
{
    return isinf(self->kinds[earliest(self)].next);
}

/* A random or a delayed event: two photons of different decays. The coincidence window is as long
 * as the ring is wide. */
static void draw_accidental(acquisition *self, coincidence *event)
{
    while (event->crystals[0] == event->crystals[1])
        for (int end = 0; end < 2; end++)
            event->crystals[end] = photons_draw_single(&self->tracker).crystal;
    event->tof = draw_symmetric(&self->tracker.state) * self->scan->object->ring_radius;
}

bool acquisition_next(acquisition *self, coincidence *event)
{
    coincidence_kind kind = earliest(self);
    *event = (coincidence){.kind = kind, .time = self->kinds[kind].next};
    schedule(&self->kinds[kind], self->clock.duration, &self->tracker.state);
    if (kind == KIND_PAIR)
        return draw_pair(self, event);
    draw_accidental(self, event);
    return true;
}

/* The background's activity at the scan's start, in Bq/ml. `time` is how long the activity would
 * have needed for the same number of decays, had it stayed at its first value. */
static double first_activity(const acquisition *self)
{
    double decay_rate = self->kinds[KIND_PAIR].decay_rate;
    double duration = self->clock.duration;
    double time = decay_rate > 0 ? -expm1(-decay_rate * duration) / decay_rate : duration;
    double millilitres = self->tracker.decays.total / 1000;
    return (double)self->annihilations / self->clock.branching / millilitres / time;
}

void acquisition_print(const acquisition *self)
{
    uint64_t pairs = self->kinds[KIND_PAIR].count;
    uint64_t randoms = self->kinds[KIND_RANDOM].count;
    printf("prompts: %" PRIu64 "\n", pairs + randoms);
    printf("trues: %" PRIu64 "\n", pairs - self->scattered);
    printf("scattered: %" PRIu64 "\n", self->scattered);
    printf("scattered more than once: %" PRIu64 "\n", self->multiply_scattered);
    printf("randoms: %" PRIu64 "\n", randoms);
    printf("delayed: %" PRIu64 "\n", self->kinds[KIND_DELAYED].count);
    printf("scatter fraction: %.4f of trues and scattered\n",
           (double)self->scattered / (double)pairs);
    printf("randoms fraction: %.4f of prompts\n", (double)randoms / (double)(pairs + randoms));
    printf("activity: %.6g Bq/ml in the background, at the start\n", first_activity(self));
}
