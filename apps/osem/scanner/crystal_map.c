/* SAFIR's crystal maps: text with rows of "ring detector [layer] x y z". */
#include "scanner.h"

#include "osem/files/rows.h"

#include <math.h>
#include <stdlib.h>

enum { FIELD_BITS = 16, FIELD_MAX = (1 << FIELD_BITS) - 1 };

static uint64_t crystal_address(unsigned ring, unsigned detector, unsigned layer)
{
    return ((uint64_t)ring << FIELD_BITS | detector) << FIELD_BITS | layer;
}

static int compare_entries(const void *one, const void *other)
{
    uint64_t a = ((const crystal_entry *)one)->address;
    uint64_t b = ((const crystal_entry *)other)->address;
    return (a > b) - (a < b);
}

enum { RING, DETECTOR, LAYER, X, Y, Z, ROLES };
static const char *const namings[][TITLES_MAX_WANTED] = {
    {"ring", "detector", "layer", "x", "y", "z"},
    {"ring", "det", "layer", "x", "y", "z"},
    {"ring", "crystal", "layer", "x", "y", "z"},
    {NULL},
};
static const wanted_columns map_columns = {ROLES, LAYER, X, namings};

typedef struct {
    scanner *scanner;
    uint64_t count;
} map_reading;

static bool count_crystal(void *state, const double *values)
{
    (void)values;
    return ++((map_reading *)state)->count <= SCANNER_MAX_CRYSTALS ||
           FAIL("there are more than %d crystals", SCANNER_MAX_CRYSTALS);
}

static bool store_crystal(void *state, const double *values)
{
    map_reading *map = state;
    if (map->count == map->scanner->crystal_count)
        return FAIL("the file changed while it was read");
    unsigned fields[X] = {0};
    for (int k = 0; k < X; k++) {
        if (values[k] < 0 || values[k] > FIELD_MAX || values[k] != floor(values[k]))
            return FAIL("the %s, %g, is not a whole number from 0 to %d", namings[0][k], values[k],
                        FIELD_MAX);
        fields[k] = (unsigned)values[k];
    }
    uint32_t row = (uint32_t)map->count++;
    map->scanner->addresses[row] =
        (crystal_entry){crystal_address(fields[RING], fields[DETECTOR], fields[LAYER]), row};
    for (int axis = 0; axis < 3; axis++)
        map->scanner->crystals[row][axis] = (float)values[X + axis];
    return true;
}

/* Reads the rows twice: first to count them, and then to store them. */
bool crystal_map_read(const input *file, scanner *self)
{
    self->kind = SCANNER_MAP;
    row_table table;
    if (!rows_find(file, &map_columns, &table))
        return FAIL("%s; a crystal map has rows of ring, detector, perhaps layer, x, y and z",
                    failure_message());
    self->skipped = table.skipped;
    map_reading map = {.scanner = self};
    if (!rows_visit(file, &table, 0, file->size, count_crystal, &map) ||
        !scanner_reserve(self, map.count, file->path))
        return false;
    self->addresses = allocate(map.count, sizeof *self->addresses, "the crystal map");
    map.count = 0;
    if (!self->addresses || !rows_visit(file, &table, 0, file->size, store_crystal, &map))
        return false;

    qsort(self->addresses, self->crystal_count, sizeof *self->addresses, compare_entries);
    for (uint32_t k = 1; k < self->crystal_count; k++) {
        uint64_t address = self->addresses[k].address;
        if (address == self->addresses[k - 1].address)
            return FAIL("%s lists ring %u, detector %u, layer %u twice", file->path,
                        (unsigned)(address >> 2 * FIELD_BITS),
                        (unsigned)(address >> FIELD_BITS & FIELD_MAX),
                        (unsigned)(address & FIELD_MAX));
    }
    return true;
}
