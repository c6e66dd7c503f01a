/* The table of crystals that CASToR and YRT-PET share: a centre and an orientation for each, as six
 * float32. */
#include "scanner.h"

#include <inttypes.h>

static bool read_entries(const input *lut, scanner *self)
{
    enum { STEP = 1024 };
    float piece[STEP][2][3];
    for (uint32_t row = 0; row < self->crystal_count; row++) {
        size_t count = self->crystal_count - row < STEP ? self->crystal_count - row : STEP;
        if (row % STEP == 0 && !input_read(lut, row * sizeof *piece, count * sizeof *piece, piece))
            return false;
        memcpy(self->crystals[row], piece[row % STEP][0], sizeof *self->crystals);
        memcpy(self->normals[row], piece[row % STEP][1], sizeof *self->normals);
    }
    return true;
}

bool lut_read(const char *path, uint64_t count, const char *header_path, scanner *self)
{
    input lut;
    if (!input_open(&lut, path))
        return false;
    uint64_t size = count * sizeof(float[6]);
    bool ok = (lut.size == size ||
               FAIL("%s has %" PRIu64 " bytes, but the %" PRIu64 " crystals of %s take %" PRIu64,
                    path, lut.size, count, header_path, size)) &&
              scanner_reserve_oriented(self, count, header_path) && read_entries(&lut, self);
    input_close(&lut);
    return ok;
}
