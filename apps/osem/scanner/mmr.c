/* The Siemens Biograph mMR. Its list mode gives an LOR as an offset into a stack of sinograms:
 * radial bins count fastest, then views, then planes. A bin and a view give two detectors, and a
 * plane gives their two rings. */
#include "scanner.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum {
    DETECTORS = 504,
    BLOCK = 9, /* the first detector of each is a gap */
    PLANES = 4084
};

static const double radius = 335;

/* In the middle bin, a view's two detectors are opposite. Each bin further out moves one of them
 * by one detector, in turn. */
static void find_detectors(uint32_t bin, uint32_t view, uint32_t detectors[2])
{
    /* The signed distance from the middle bin. Two whole turns are added to keep it positive, so
     * that halving it rounds down. */
    uint32_t distance = bin + 2 * DETECTORS - MMR_BINS / 2;
    detectors[0] = (view + distance / 2) % DETECTORS;
    detectors[1] = (view + MMR_VIEWS + 2 * DETECTORS - (distance + 1) / 2) % DETECTORS;
}

/* Planes come in segments of one ring difference: 0, -1, +1, -2, +2 and so on. Within a segment
 * they rise along z. */
static void list_planes(scanner *self)
{
    for (int segment = 0; segment <= 2 * MMR_MAX_RING_DIFFERENCE; segment++) {
        int difference = segment % 2 ? -(segment + 1) / 2 : segment / 2;
        for (int lower = 0; lower < MMR_RINGS - abs(difference); lower++) {
            int first = lower + (difference < 0 ? -difference : 0);
            uint32_t *rings = self->ring_pairs[self->ring_pair_count++];
            rings[0] = (uint32_t)first;
            rings[1] = (uint32_t)(first + difference);
        }
    }
}

static void list_detector_pairs(scanner *self)
{
    for (uint32_t view = 0; view < MMR_VIEWS; view++) {
        for (uint32_t bin = 0; bin < MMR_BINS; bin++) {
            uint32_t *pair = self->sinogram[self->sinogram_bins++];
            find_detectors(bin, view, pair);
            if (pair[0] % BLOCK != 0 && pair[1] % BLOCK != 0)
                memcpy(self->detector_pairs[self->detector_pair_count++], pair,
                       sizeof(uint32_t[2]));
        }
    }
}

bool mmr_build(scanner *self)
{
    self->kind = SCANNER_MMR;
    self->ring_size = DETECTORS;
    self->grid = (skl_pet_grid){.size = {172, 172, 127}, .voxel = {4.17252, 4.17252, 2.03125}};
    self->ring_pairs = allocate(PLANES, sizeof *self->ring_pairs, "the mMR's planes");
    self->detector_pairs =
        allocate((uint64_t)MMR_BINS * MMR_VIEWS, sizeof *self->detector_pairs, "the mMR's bins");
    self->sinogram =
        allocate((uint64_t)MMR_BINS * MMR_VIEWS, sizeof *self->sinogram, "the mMR's bins");
    if (!self->ring_pairs || !self->detector_pairs || !self->sinogram ||
        !scanner_reserve(self, (uint64_t)MMR_RINGS * DETECTORS, "mmr"))
        return false;

    for (uint32_t row = 0; row < self->crystal_count; row++) {
        uint32_t ring = row / DETECTORS;
        double angle = 2 * M_PI * (row % DETECTORS) / DETECTORS;
        self->crystals[row][0] = (float)(radius * sin(angle));
        self->crystals[row][1] = (float)(-radius * cos(angle));
        self->crystals[row][2] = (float)(MMR_RING_PITCH * (ring - (MMR_RINGS - 1) / 2.0));
    }
    list_planes(self);
    assert(self->ring_pair_count == PLANES);
    list_detector_pairs(self);
    return true;
}
