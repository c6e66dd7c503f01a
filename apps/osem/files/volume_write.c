#include "volume.h"

#include "input.h"

#include <errno.h>
#include <math.h>
#include <nifti2_io.h>
#include <unistd.h>
#include <zlib.h>

bool volume_has_nifti_name(const char *path)
{
    return path_ends_with(path, ".nii") || path_ends_with(path, ".nii.gz");
}

/* Rounds a part of the quaternion away from 0. NIfTI stores only b, c and d, and readers compute
 * a = sqrt(1 - b^2 - c^2 - d^2). For a half turn, a is 0. If the others were rounded down, 3e-8
 * would be left under the root, and a would be large enough to tilt the image. */
static float round_outwards(double part)
{
    float rounded = (float)part;
    return fabsf(rounded) < fabs(part) - 1e-12 ? nextafterf(rounded, 2 * rounded) : rounded;
}

/* Sets both the sform and the qform, as programs differ in which they trust. */
static void set_affine(nifti_1_header *header, const skl_pet_grid *grid, orientation axes)
{
    nifti_dmat44 affine = {.m[3][3] = 1};
    for (int axis = 0; axis < 3; axis++) {
        affine.m[axis][axis] = grid->voxel[axis];
        affine.m[axis][3] = grid_position(grid, axis, 0);
    }
    orientation_from_scanner(axes, affine.m);
    float *rows[3] = {header->srow_x, header->srow_y, header->srow_z};
    for (int k = 0; k < 12; k++)
        rows[k / 4][k % 4] = (float)affine.m[k / 4][k % 4];
    header->qoffset_x = rows[0][3];
    header->qoffset_y = rows[1][3];
    header->qoffset_z = rows[2][3];
    if (axes == ORIENTATION_SCANNER)
        return;

    double b = 0, c = 0, d = 0, handedness = 1;
    nifti_dmat44_to_quatern(affine, &b, &c, &d, NULL, NULL, NULL, NULL, NULL, NULL, &handedness);
    header->quatern_b = round_outwards(b);
    header->quatern_c = round_outwards(c);
    header->quatern_d = round_outwards(d);
    header->pixdim[0] = (float)handedness;
    (void)snprintf(header->descrip, sizeof header->descrip, VOLUME_PATIENT_AXES "%s",
                   orientation_name(axes));
}

static nifti_1_header make_header(const skl_pet_grid *grid, volume_form form)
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
        .magic = "n+1",
    };
    for (int axis = 0; axis < 3; axis++) {
        header.dim[axis + 1] = (short)grid->size[axis];
        header.pixdim[axis + 1] = (float)grid->voxel[axis];
    }
    if (form.frame_count > 0) {
        header.dim[0] = 4;
        header.dim[4] = (short)form.frame_count;
        header.pixdim[4] = (float)form.frame_seconds;
        header.xyzt_units |= NIFTI_UNITS_SEC;
    }
    set_affine(&header, grid, form.axes);
    return header;
}

bool volume_write_as(output *file, const skl_pet_grid *grid, volume_form form, const float *values)
{
    if (form.frame_count > VOLUME_MAX_FRAMES)
        return FAIL("cannot write %s: NIfTI holds %d frames at most", file->path,
                    VOLUME_MAX_FRAMES);
    nifti_1_header header = make_header(grid, form);
    nifti1_extender no_extensions = {{0}};
    uint64_t count = voxel_count(grid->size) * (uint64_t)header.dim[4];

    /* zlib writes no time stamp. Noisy floats hardly shrink, so its fastest level loses little;
     * mode T writes them without compression. */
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
