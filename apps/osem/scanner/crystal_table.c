/* Crystal positions as an M x 3 NumPy array, or one with fields x, y and z. */
#include "scanner.h"

#include "osem/files/npy.h"

static const char *const namings[][TITLES_MAX_WANTED] = {{"x", "y", "z"}, {NULL}};
static const wanted_columns position_columns = {3, .optional = -1, .namings = namings};

bool crystal_table_read(const input *file, scanner *self)
{
    self->kind = SCANNER_TABLE;
    npy_array array;
    if (!npy_read_header(file, &position_columns, &array))
        return false;
    if (array.dimensions != 2 || array.columns != 3)
        return FAIL("%s is %s, but a crystal table is M x 3", file->path, array.description);
    if (!scanner_reserve(self, array.rows, file->path))
        return false;

    enum { STEP = 1024 };
    double piece[STEP][3];
    for (uint64_t first = 0; first < array.rows; first += STEP) {
        size_t count = array.rows - first < STEP ? array.rows - first : STEP;
        if (!npy_read_rows(file, &array, first, count, piece))
            return false;
        for (size_t k = 0; k < 3 * count; k++)
            self->crystals[first + k / 3][k % 3] = (float)number_at(array.type, piece, k);
    }
    return true;
}
