/* nifticlib interprets the header, but the file is read here: its own reader would open other
 * files of a similar name, turn what is not finite into 0, and print its errors on every rank. */
#include "volume.h"

#include "numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <nifti2_io.h>
#include <stdlib.h>
#include <zlib.h>

/* Deflate cannot shrink anything by more. */
enum { MAX_COMPRESSION = 1032 };

typedef struct {
    input file;
    gzFile stream;
    bool swapped;
    number_type type;
    nifti_2_header header; /* either version, in this machine's byte order */
} reader;

static bool read_bytes(reader *source, void *data, size_t size)
{
    if (gzfread(data, 1, size, source->stream) == size)
        return true;
    int code = Z_OK;
    gzerror(source->stream, &code);
    return FAIL("it is %s", code == Z_OK || code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static void widen_header(const nifti_1_header *old, nifti_2_header *header)
{
    *header = (nifti_2_header){
        .datatype = old->datatype,
        .vox_offset = fabsf(old->vox_offset) < 1e15F ? (int64_t)old->vox_offset : -1,
        .scl_slope = old->scl_slope,
        .scl_inter = old->scl_inter,
        .qform_code = old->qform_code,
        .sform_code = old->sform_code,
        .quatern_b = old->quatern_b,
        .quatern_c = old->quatern_c,
        .quatern_d = old->quatern_d,
        .qoffset_x = old->qoffset_x,
        .qoffset_y = old->qoffset_y,
        .qoffset_z = old->qoffset_z,
        .xyzt_units = (uint8_t)old->xyzt_units,
    };
    for (int k = 0; k < 8; k++) {
        header->dim[k] = old->dim[k];
        header->pixdim[k] = old->pixdim[k];
    }
    for (int k = 0; k < 4; k++) {
        header->srow_x[k] = old->srow_x[k];
        header->srow_y[k] = old->srow_y[k];
        header->srow_z[k] = old->srow_z[k];
    }
}

static bool read_header(reader *source)
{
    static const char foreign[] = "it is not a NIfTI image in one file (.nii or .nii.gz)";
    union {
        nifti_1_header one;
        nifti_2_header two;
    } raw;
    uint32_t size = 0;
    if (!read_bytes(source, &size, sizeof size))
        return false;
    source->swapped = size > UINT16_MAX;
    size = source->swapped ? __builtin_bswap32(size) : size;
    if (size != sizeof raw.one && size != sizeof raw.two)
        return FAIL(foreign);
    raw.one.sizeof_hdr = 0;
    if (!read_bytes(source, (char *)&raw + sizeof size, size - sizeof size))
        return false;

    bool first_version = size == sizeof raw.one;
    if (memcmp(first_version ? raw.one.magic : raw.two.magic, first_version ? "n+1" : "n+2", 4) !=
        0)
        return FAIL(foreign);
    if (source->swapped)
        swap_nifti_header(&raw, first_version ? 1 : 2);
    if (first_version)
        widen_header(&raw.one, &source->header);
    else
        source->header = raw.two;

    /* Some writers leave the offset 0; the data then follow the four bytes after the header. */
    if (source->header.vox_offset == 0)
        source->header.vox_offset = size + 4;
    return source->header.vox_offset >= size || FAIL("its data would start within its header");
}

static bool find_type(reader *source)
{
    static const struct {
        int code;
        number_type type;
    } types[] = {
        {DT_INT8, {'i', 1}},    {DT_INT16, {'i', 2}},  {DT_INT32, {'i', 4}},
        {DT_INT64, {'i', 8}},   {DT_UINT8, {'u', 1}},  {DT_UINT16, {'u', 2}},
        {DT_UINT32, {'u', 4}},  {DT_UINT64, {'u', 8}}, {DT_FLOAT32, {'f', 4}},
        {DT_FLOAT64, {'f', 8}},
    };
    for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
        if (types[k].code == source->header.datatype) {
            source->type = types[k].type;
            return true;
        }
    }
    return FAIL("its data type is %s; integers, float32 and float64 are read",
                nifti_datatype_string(source->header.datatype));
}

static bool find_size(const reader *source, volume *image)
{
    int64_t dimensions = source->header.dim[0];
    if (dimensions < 1 || dimensions > 7)
        return FAIL("it has %" PRId64 " dimensions", dimensions);
    for (int axis = 0; axis < 7; axis++) {
        int64_t side = axis < dimensions ? source->header.dim[axis + 1] : 1;
        if (axis >= 3 && side != 1)
            return FAIL("it holds several volumes, not one");
        if (side < 1 || side > ENGINE_MAX_SIDE)
            return FAIL("a side of %" PRId64 " voxels is not from 1 to %d", side, ENGINE_MAX_SIDE);
        if (axis < 3)
            image->size[axis] = (uint32_t)side;
    }
    uint64_t count = voxel_count(image->size);
    if (count > ENGINE_MAX_VOXELS)
        return FAIL("it has more than %d voxels", ENGINE_MAX_VOXELS);
    uint64_t room = source->file.size * (gzdirect(source->stream) ? 1 : MAX_COMPRESSION);
    return (uint64_t)source->header.vox_offset + count * source->type.size <= room ||
           FAIL("it is cut short");
}

static bool find_affine(const nifti_2_header *header, volume *image)
{
    nifti_dmat44 matrix = {0};
    if (header->sform_code > 0) {
        for (int k = 0; k < 4; k++) {
            matrix.m[0][k] = header->srow_x[k];
            matrix.m[1][k] = header->srow_y[k];
            matrix.m[2][k] = header->srow_z[k];
        }
    } else if (header->qform_code > 0) {
        matrix = nifti_quatern_to_dmat44(header->quatern_b, header->quatern_c, header->quatern_d,
                                         header->qoffset_x, header->qoffset_y, header->qoffset_z,
                                         header->pixdim[1], header->pixdim[2], header->pixdim[3],
                                         header->pixdim[0] < 0 ? -1 : 1);
    } else {
        return FAIL("it has neither an sform nor a qform to say where it lies");
    }

    int unit = XYZT_TO_SPACE(header->xyzt_units);
    double to_mm = unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    nifti_dmat33 linear;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            image->affine[row][column] = to_mm * matrix.m[row][column];
            if (!(fabs(image->affine[row][column]) <= FLT_MAX))
                return FAIL("its affine is not finite");
        }
        memcpy(linear.m[row], image->affine[row], sizeof linear.m[row]);
    }
    return nifti_dmat33_determ(linear) != 0 || FAIL("its affine gives the voxels no volume");
}

static bool read_values(reader *source, volume *image)
{
    double slope = source->header.scl_slope;
    bool scaled = isfinite(slope) && slope != 0;
    double intercept = isfinite(source->header.scl_inter) ? source->header.scl_inter : 0;
    uint64_t count = voxel_count(image->size);
    image->values = allocate(count, sizeof *image->values, "the image");
    if (!image->values)
        return false;
    if (gzseek(source->stream, source->header.vox_offset, SEEK_SET) < 0)
        return FAIL("it is cut short");

    enum { STEP = 8192 };
    uint8_t piece[STEP * sizeof(double)];
    for (uint64_t done = 0; done < count;) {
        size_t length = count - done < STEP ? count - done : STEP;
        if (!read_bytes(source, piece, length * source->type.size))
            return false;
        if (source->swapped)
            numbers_swap_bytes(source->type, piece, length);
        for (size_t k = 0; k < length; k++, done++) {
            double value = number_at(source->type, piece, k);
            value = scaled ? value * slope + intercept : value;
            if (!(fabs(value) <= FLT_MAX))
                return FAIL("voxel %" PRIu64 " is not finite", done);
            image->values[done] = (float)value;
        }
    }

    /* zlib compares the checksum only when it meets the end. */
    int code = Z_OK;
    (void)gzgetc(source->stream);
    gzerror(source->stream, &code);
    return code == Z_OK || FAIL("it is %s", code == Z_BUF_ERROR ? "cut short" : "damaged");
}

bool volume_read(const char *path, volume *image)
{
    *image = (volume){0};
    reader source = {0};
    if (!input_open(&source.file, path))
        return false;
    source.stream = gzopen(path, "rb");
    bool ok = (source.stream || FAIL("it cannot be opened")) && read_header(&source) &&
              find_type(&source) && find_size(&source, image) &&
              find_affine(&source.header, image) && read_values(&source, image);
    if (source.stream)
        gzclose(source.stream);
    input_close(&source.file);
    return ok || FAIL("%s: %s", path, failure_message());
}

/* How the image's index moves with the grid's along one of the grid's axes. */
typedef struct {
    int64_t first, step;
    int image_axis;
} walk;

static bool match_axis(const volume *image, const engine_grid *grid, int axis, walk *along)
{
    const double *row = image->affine[axis];
    int longest = 0;
    for (int k = 1; k < 3; k++)
        longest = fabs(row[k]) > fabs(row[longest]) ? k : longest;
    int64_t last = (int64_t)grid->size[axis] - 1;
    bool flipped = row[longest] < 0;

    /* The farthest that any voxel lies from its place; the header has only floats. */
    double error = fabs(row[3] - grid_position(grid, axis, flipped ? (double)last : 0));
    for (int k = 0; k < 3; k++)
        error += fabs(fabs(row[k]) - (k == longest ? grid->voxel[axis] : 0)) * image->size[k];
    int64_t stride =
        (longest > 0 ? (int64_t)image->size[0] : 1) * (longest > 1 ? image->size[1] : 1);
    *along = (walk){flipped ? last * stride : 0, flipped ? -stride : stride, longest};
    if (image->size[longest] == grid->size[axis] && error <= 0.01 * grid->voxel[axis])
        return true;
    return FAIL("along %c it has %" PRIu32 " voxels of %g mm around %g, but the grid has %" PRIu32
                " of %g mm around %g%s",
                'x' + axis, image->size[longest], fabs(row[longest]),
                row[3] + row[longest] * (image->size[longest] - 1) / 2, grid->size[axis],
                grid->voxel[axis], grid->center[axis],
                row[(longest + 1) % 3] != 0 || row[(longest + 2) % 3] != 0 ? ", and it is tilted"
                                                                           : "");
}

bool volume_read_on_grid(const char *path, const engine_grid *grid, float *values)
{
    volume image;
    walk along[3] = {0};
    bool ok = volume_read(path, &image);
    for (int axis = 0; ok && axis < 3; axis++)
        ok = match_axis(&image, grid, axis, &along[axis]) ||
             FAIL("%s is on another grid: %s", path, failure_message());
    int axes_used = 1 << along[0].image_axis | 1 << along[1].image_axis | 1 << along[2].image_axis;
    ok = ok && (axes_used == 7 || FAIL("%s is on another grid: it is sheared", path));
    for (int64_t z = 0; ok && z < grid->size[2]; z++) {
        for (int64_t y = 0; y < grid->size[1]; y++) {
            int64_t start = along[2].first + z * along[2].step + along[1].first + y * along[1].step;
            for (int64_t x = 0; x < grid->size[0]; x++)
                *values++ = image.values[start + along[0].first + x * along[0].step];
        }
    }
    free(image.values);
    return ok;
}
