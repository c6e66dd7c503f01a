#include "acquisition.h"

#include "random.h"

#include "common/failure.h"

#include <inttypes.h>
#include <stdio.h>

/* Decays without a detected pair, after which the scan is given up. */
enum { PATIENCE = 1000000 };

/* Steps to the earliest of the events that are left. Each lies evenly in the share ahead, so the
 * share after the earliest of n is that times the n-th root of a uniform number. */
static void schedule(arrivals *self, double duration, uint64_t *state)
{
    if (self->left == 0) {
        self->next = HUGE_VAL;
        return;
    }
    self->ahead *= exp(-draw_exponential(state) / (double)self->left--);
    double past = 1 - self->ahead;
    self->next = self->fading > 0 ? -log1p(past * expm1(-self->fading * duration)) / self->fading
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
    uint64_t annihilations = photons_draw_pair(&self->tracker, PATIENCE, hits);
    if (annihilations == 0)
        return FAIL("no pair was detected in %d decays; widen --energy-window", PATIENCE);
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

/* Randoms need two decays at once, so they fade twice as fast as pairs do. The delayed window is as
 * wide as the prompt one, and has the same number on average. */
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
    double fading = clock->half_life > 0 ? M_LN2 / clock->half_life : 0;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        self->kinds[kind] = (arrivals){.count = counts[kind],
                                       .left = counts[kind],
                                       .fading = kind == KIND_PAIR ? fading : 2 * fading,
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

/* The coincidence window is as long as the ring is wide. */
static void draw_accident(acquisition *self, coincidence *event)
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
    draw_accident(self, event);
    return true;
}

/* In Bq/ml, of the background at the scan's start: the annihilations that were followed, over the
 * volume and over the time in which the first rate would have given as many. */
static double first_activity(const acquisition *self)
{
    double fading = self->kinds[KIND_PAIR].fading;
    double duration = self->clock.duration;
    double time = fading > 0 ? -expm1(-fading * duration) / fading : duration;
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
