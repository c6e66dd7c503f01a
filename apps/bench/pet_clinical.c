/* Events like those of a brain scan on a Siemens mMR, for the grid of a clinical reconstruction.
 *
 * What decides a projector's speed is how the lines are spread, so they are drawn in the sinogram.
 * Most pass through a head, and the rest anywhere, as randoms and scatter do. In the mMR
 * scan of the tests, half of the lines pass within 48 mm of the axis, 90% within 149 mm and 95%
 * within 228 mm; here those distances are 49, 152 and 223 mm. */
#include "pet.h"

#include <skelter_pet.h>
#include <xxhash.h>

enum { BLOCK = 9, MAX_BIN = 171, MAX_RING_DIFFERENCE = 60 }; /* each block starts with a gap */

static const double head_radius = 105, head_share = 0.825, axial_sigma = 38, axial_center = 8;

static double uniform(uint64_t *state)
{
    *state = XXH3_64bits(state, sizeof *state);
    return ldexp((double)(*state >> 11), -53);
}

static int draw_radial_bin(uint64_t *state)
{
    if (uniform(state) >= head_share)
        return (int)lround((2 * uniform(state) - 1) * MAX_BIN);
    /* One coordinate of a point in a disc. */
    double radius = head_radius * sqrt(uniform(state));
    double distance = radius * cos(2 * M_PI * uniform(state));
    return (int)lround(asin(distance / MMR_RADIUS) * MMR_DETECTORS / M_PI);
}

/* False if the scanner cannot record the line. */
static bool draw_event(uint64_t *state, skl_pet_event *event)
{
    int bin = draw_radial_bin(state), view = (int)(uniform(state) * MMR_DETECTORS / 2);
    int detectors[2] = {view + (int)floor(bin / 2.0),
                        view - (int)floor((bin + 1) / 2.0) + MMR_DETECTORS / 2};
    double normal = sqrt(-2 * log(1 - uniform(state)));
    normal *= cos(2 * M_PI * uniform(state));
    double middle = (axial_center + axial_sigma * normal) / MMR_PITCH + (MMR_RING_COUNT - 1) / 2.0;
    int difference = (int)(uniform(state) * (2 * MAX_RING_DIFFERENCE + 1)) - MAX_RING_DIFFERENCE;
    int first_ring = (int)lround(middle - difference / 2.0);

    *event = (skl_pet_event){.multiplicative = 1};
    for (int end = 0; end < 2; end++) {
        int ring = first_ring + end * difference;
        if (ring < 0 || ring >= MMR_RING_COUNT || detectors[end] % BLOCK == 0)
            return false;
        float *at = end ? event->to : event->from;
        double angle = 2 * M_PI * detectors[end] / MMR_DETECTORS;
        at[0] = (float)(MMR_RADIUS * sin(angle));
        at[1] = (float)(-MMR_RADIUS * cos(angle));
        at[2] = (float)(MMR_PITCH * (ring - (MMR_RING_COUNT - 1) / 2.0));
    }
    return true;
}

const skl_pet_grid pet_clinical_grid = {.size = {344, 344, 127},
                                        .voxel = {2.08626, 2.08626, 2.03125}};

void pet_clinical_events(uint64_t first, size_t count, skl_pet_event *events)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t state = first + i;
        while (!draw_event(&state, &events[i]))
            continue;
    }
}
