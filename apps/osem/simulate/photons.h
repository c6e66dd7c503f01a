/* Annihilation photons, followed one by one from a decay through water to a ring of crystals.
 *
 * Nothing here knows of lines of response, solid angles or a scatter formula, so the events can
 * judge a reconstruction that does. The crystals are patches of a cylinder, without depth or gaps.
 * Positron range, non-collinearity, Rayleigh scatter and dead time are left out. */
#ifndef OSEM_PHOTONS_H
#define OSEM_PHOTONS_H

#include "source.h"

enum { PHOTON_KEV = 511, PHOTON_LOWEST_KEV = 100 };

typedef struct {
    bool water;               /* fills the phantom, which is otherwise air */
    bool scatter;             /* without it, a photon that interacts is lost */
    bool uneven;              /* crystals, which otherwise take every photon that reaches them */
    double energy_window[2];  /* in keV */
    double energy_resolution; /* the FWHM at 511 keV, over 511 keV */
} photon_physics;

typedef struct {
    photon_physics physics;
    source decays;
    float *efficiencies;              /* the probability that each crystal takes a photon */
    double free_path[PHOTON_KEV + 1]; /* in water, in mm, by keV */
    double lowest_energy;             /* below it a photon cannot be measured in the window */
    double noise;                     /* the energy's standard deviation, over its square root */
    uint64_t state;
} photon_tracker;

typedef struct {
    uint32_t crystal;
    unsigned scatterings;
    double flight; /* from the decay, in mm */
} photon_hit;

/* Close the tracker whether or not this succeeds. The efficiencies do not depend on the seed, so
 * that several scans can be of one scanner. */
bool photons_open(photon_tracker *self, const phantom *object, const photon_physics *physics,
                  uint64_t seed);
void photons_close(photon_tracker *self);

/* Follows up to max_decays decays, until both photons of one are detected in two different
 * crystals. Returns how many it took, or 0 if none was detected. That number includes the decays
 * that were drawn inside a cold sphere, and so rejected. */
uint64_t photons_draw_pair(photon_tracker *self, uint64_t max_decays, photon_hit hits[2]);

/* One detected photon, whatever became of its twin. It ends only if some can be detected. */
photon_hit photons_draw_single(photon_tracker *self);

#endif
