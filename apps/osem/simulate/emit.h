/* Events of a phantom, between the centres of crystals whose pairs are all equally efficient.
 * There is no scatter and no blur other than a crystal's size. That is the reconstruction's own
 * model, so these events serve for timing and for testing its arithmetic; photons.h tests the
 * model. */
#ifndef OSEM_EMIT_H
#define OSEM_EMIT_H

#include "phantom.h"

typedef struct {
    const phantom *object;
    uint64_t seed, count;
    bool attenuation;
    double random_share; /* of all events, from 0 to below 1 */
    double tof_fwhm;     /* in mm; 0 without time of flight */
} emission;

/* Events first to first + count - 1 of the scan. Each depends on its index alone, so any rank can
 * make any of them. The additive term is the expected randoms. False if memory runs out. */
bool emit_events(const emission *scan, uint64_t first, size_t count, skl_pet_event *events);

#endif
