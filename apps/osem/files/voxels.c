#include "voxels.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

bool voxels_read(voxel_source *next, void *state, voxel_encoding encoding, volume *image)
{
    assert(number_type_is_known(encoding.type));
    uint64_t count = voxel_count(image->size);
    image->values = allocate(count, sizeof *image->values, "the image");
    if (!image->values)
        return false;

    enum { STEP = 8192 };
    uint8_t piece[STEP * sizeof(double)];
    for (uint64_t done = 0; done < count;) {
        size_t length = count - done < STEP ? count - done : STEP;
        if (!next(state, piece, length * encoding.type.size))
            return false;
        if (encoding.swapped)
            numbers_swap_bytes(encoding.type, piece, length);
        for (size_t k = 0; k < length; k++, done++) {
            double value = number_at(encoding.type, piece, k);
            value = encoding.slope != 0 ? value * encoding.slope + encoding.intercept : value;
            if (isnan(value)) {
                value = 0;
                image->nan_count++;
            }
            if (!(fabs(value) <= FLT_MAX))
                return FAIL("voxel %" PRIu64 " is not finite", done);
            image->values[done] = (float)value;
        }
    }
    return true;
}
