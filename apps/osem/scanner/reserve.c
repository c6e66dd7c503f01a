/* Allocates a scanner's crystals, for the reader of each format. */
#include "scanner.h"

#include <assert.h>
#include <inttypes.h>

bool scanner_reserve(scanner *self, uint64_t count, const char *path)
{
    assert(!self->crystals);
    if (count < 2 || count > SCANNER_MAX_CRYSTALS)
        return FAIL("%s has %" PRIu64 " crystals; a scanner has from 2 to %d", path, count,
                    SCANNER_MAX_CRYSTALS);
    self->crystals = allocate(count, sizeof *self->crystals, "the crystals");
    self->crystal_count = self->crystals ? (uint32_t)count : 0;
    return self->crystals != NULL;
}

bool scanner_reserve_oriented(scanner *self, uint64_t count, const char *path)
{
    if (!scanner_reserve(self, count, path))
        return false;
    self->normals = allocate(count, sizeof *self->normals, "the crystals");
    self->azimuths = allocate(count, sizeof *self->azimuths, "the crystals");
    return self->normals && self->azimuths;
}
