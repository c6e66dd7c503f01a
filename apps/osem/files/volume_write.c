#include "volume.h"

#include "input.h"

#include <errno.h>
#include <nifti1.h>
#include <unistd.h>
#include <zlib.h>

bool volume_is_named_well(const char *path)
{
    return path_ends_with(path, ".nii") || path_ends_with(path, ".nii.gz");
}

static nifti_1_header make_header(const skl_pet_grid *grid)
{
    nifti_1_header header = {
        .sizeof_hdr = sizeof header,
        .regular = 'r',
        .dim = {3, 1, 1, 1, 1, 1, 1, 1},
        .datatype = DT_FLOAT32,
        .bitpix = 32,
        .pixdim = {1, 1, 1, 1, 1, 1, 1, 1},
        .vox_offset = sizeof header + sizeof(nifti1_extender),
        .scl_slope = 1,
        .xyzt_units = NIFTI_UNITS_MM,
        .qform_code = NIFTI_XFORM_SCANNER_ANAT,
        .sform_code = NIFTI_XFORM_SCANNER_ANAT,
        .qoffset_x = (float)grid_position(grid, 0, 0),
        .qoffset_y = (float)grid_position(grid, 1, 0),
        .qoffset_z = (float)grid_position(grid, 2, 0),
        .magic = "n+1",
    };
    float *rows[3] = {header.srow_x, header.srow_y, header.srow_z};
    for (int axis = 0; axis < 3; axis++) {
        header.dim[axis + 1] = (short)grid->size[axis];
        header.pixdim[axis + 1] = rows[axis][axis] = (float)grid->voxel[axis];
        rows[axis][3] = (float)grid_position(grid, axis, 0);
    }
    return header;
}

bool volume_write(output *file, const skl_pet_grid *grid, const float *values)
{
    nifti_1_header header = make_header(grid);
    nifti1_extender no_extensions = {{0}};
    uint64_t count = voxel_count(grid->size);

    /* zlib writes no time stamp. Noisy floats hardly shrink, so its fastest level loses little;
     * T leaves them as they are. */
    int descriptor = dup(fileno(file->stream));
    const char *mode = path_ends_with(file->path, ".gz") ? "wb1" : "wbT";
    gzFile stream = descriptor >= 0 ? gzdopen(descriptor, mode) : NULL;
    bool ok = stream && gzfwrite(&header, sizeof header, 1, stream) == 1 &&
              gzfwrite(&no_extensions, sizeof no_extensions, 1, stream) == 1 &&
              gzfwrite(values, sizeof *values, count, stream) == count;
    int cause = errno;
    if (!stream && descriptor >= 0)
        close(descriptor);
    if (stream && gzclose(stream) != Z_OK && ok) {
        ok = false;
        cause = errno;
    }
    return ok || FAIL("cannot write %s: %s", file->path, strerror(cause));
}
