/* Scanners and events for the tests of the corrections. Everything lives until the test ends. */
#ifndef PET_RINGS_H
#define PET_RINGS_H

#include "pet/scene.h"

#define PAIR ((element){"uint2", sizeof(uint32_t[2])})

/* Crystal c of a ring is at (radius sin a, -radius cos a), with a = 2 pi c / around. */
skl_pet_scanner centred_rings(uint32_t around, uint32_t rings, double radius, double spacing);

/* With a factor of 1, and no additive term. */
skl_pet_event *events_between(const skl_pet_scanner *scanner, uint32_t (*pairs)[2], size_t count);

/* The last `count` floats of a file under SKELTER_TEST_DATA/pet; NULL if it is not there. */
float *shared_floats(const char *name, size_t count);
const char *shared_path(const char *name);

#endif
