/* A timed scan of a decaying phantom: its prompts and delayed events, in the order of time. */
#ifndef OSEM_ACQUISITION_H
#define OSEM_ACQUISITION_H

#include "emit.h"
#include "photons.h"

typedef struct {
    double duration, half_life; /* in s; a half life of 0 means no decay */
    double branching;           /* the share of the decays that give a positron */
} timing;

/* A pair is two photons of one decay. The other two kinds join photons of different decays. */
typedef enum { KIND_PAIR, KIND_RANDOM, KIND_DELAYED, KIND_COUNT } coincidence_kind;

typedef struct {
    coincidence_kind kind;
    double time; /* in s */
    uint32_t crystals[2];
    unsigned scatterings; /* of a pair's two photons together */
    double tof;           /* in mm from the middle, towards the second crystal */
} coincidence;

/* The events of one kind that are still to come. */
typedef struct {
    uint64_t count, left;
    double decay_rate; /* the rate of events falls as exp(-decay_rate * t), with t in s */
    double ahead;      /* the share of their expected number that lies after the next one */
    double next;       /* its time; infinite after the last */
} arrivals;

typedef struct {
    const emission *scan;
    timing clock;
    photon_tracker tracker;
    arrivals kinds[KIND_COUNT];
    uint64_t annihilations, scattered, multiply_scattered; /* so far */
} acquisition;

/* Close it whether or not this succeeds. */
bool acquisition_open(acquisition *self, const emission *scan, const photon_physics *physics,
                      const timing *clock);
void acquisition_close(acquisition *self);

bool acquisition_is_over(const acquisition *self);

/* False, with a message, if the scanner detects next to nothing. */
bool acquisition_next(acquisition *self, coincidence *event);

/* Once it is over: the counts of each kind, and the activity that they took. */
void acquisition_print(const acquisition *self);

#endif
