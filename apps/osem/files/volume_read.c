/* nifticlib interprets the header, but the file is read here: its own reader would open other
 * files of a similar name, turn what is not finite into 0, and print its errors on every rank. */
#include "voxels.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <nifti2_io.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* Deflate cannot shrink anything by a larger factor. This bounds the size of a gzipped image
 * before memory is allocated for it. */
enum { MAX_COMPRESSION = 1032 };

typedef struct {
    input file;
    gzFile stream;
    bool swapped;
    bool is_pair; /* the values are in a file of their own */
    number_type type;
    nifti_2_header header; /* either version, in this machine's byte order */
} nifti_file;

static bool read_bytes(void *state, void *data, size_t size)
{
    nifti_file *source = state;
    if (gzfread(data, 1, size, source->stream) == size)
        return true;
    int code = Z_OK;
    gzerror(source->stream, &code);
    return FAIL("it is %s", code == Z_OK || code == Z_BUF_ERROR ? "cut short" : "damaged");
}

/* Copies the fields that are used from a NIfTI-1 header into a NIfTI-2 one. */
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
    memcpy(header->descrip, old->descrip, sizeof header->descrip);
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

static bool read_header(nifti_file *source)
{
    static const char not_an_image[] =
        "it is not a NIfTI image (.nii, .nii.gz, or .hdr with .img) or an "
        "Interfile header (.hv or .v.hdr)";
    union {
        nifti_1_header one;
        nifti_2_header two;
    } raw;
    /* A header starts with its own size, which tells its version and its byte order. */
    uint32_t size = 0;
    if (!read_bytes(source, &size, sizeof size))
        return false;
    source->swapped = size > UINT16_MAX;
    size = source->swapped ? __builtin_bswap32(size) : size;
    if (size != sizeof raw.one && size != sizeof raw.two)
        return FAIL(not_an_image);
    raw.one.sizeof_hdr = 0;
    if (!read_bytes(source, (char *)&raw + sizeof size, size - sizeof size))
        return false;

    bool first_version = size == sizeof raw.one;
    const char *magic = first_version ? raw.one.magic : raw.two.magic;
    source->is_pair = memcmp(magic, first_version ? "ni1" : "ni2", 4) == 0;
    if (!source->is_pair && memcmp(magic, first_version ? "n+1" : "n+2", 4) != 0)
        return FAIL("%s; Analyze 7.5, for one, does not say where an image lies", not_an_image);
    if (source->swapped)
        swap_nifti_header(&raw, first_version ? 1 : 2);
    if (first_version)
        widen_header(&raw.one, &source->header);
    else
        source->header = raw.two;

    if (source->is_pair)
        return source->header.vox_offset >= 0 || FAIL("its data would start before their file");

    /* Some writers leave the offset 0; the data then follow the four bytes after the header. */
    if (source->header.vox_offset == 0)
        source->header.vox_offset = size + 4;
    return source->header.vox_offset >= size || FAIL("its data would start within its header");
}

static bool find_type(nifti_file *source)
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

static bool find_size(const nifti_file *source, volume *image)
{
    int64_t dimensions = source->header.dim[0];
    if (dimensions < 1 || dimensions > 7)
        return FAIL("it has %" PRId64 " dimensions", dimensions);
    for (int axis = 0; axis < 7; axis++) {
        int64_t side = axis < dimensions ? source->header.dim[axis + 1] : 1;
        if (axis >= 3 && side != 1)
            return FAIL("it holds several volumes, not one");
        if (side < 1 || side > SKL_PET_MAX_SIDE)
            return FAIL("a side of %" PRId64 " voxels is not from 1 to %d", side, SKL_PET_MAX_SIDE);
        if (axis < 3)
            image->size[axis] = (uint32_t)side;
    }
    uint64_t count = voxel_count(image->size);
    if (count > SKL_PET_MAX_VOXELS)
        return FAIL("it has more than %d voxels", SKL_PET_MAX_VOXELS);
    uint64_t max_bytes = source->file.size * (gzdirect(source->stream) ? 1 : MAX_COMPRESSION);
    return (uint64_t)source->header.vox_offset + count * source->type.size <= max_bytes ||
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

static void find_axes(const nifti_2_header *header, volume *image)
{
    char description[sizeof header->descrip + 1] = "";
    memcpy(description, header->descrip, sizeof header->descrip);
    if (strncmp(description, VOLUME_PATIENT_AXES, strlen(VOLUME_PATIENT_AXES)) == 0)
        image->axes = orientation_from_name(description + strlen(VOLUME_PATIENT_AXES));
    image->names_axes = image->axes != ORIENTATION_SCANNER;
}

static bool read_values(nifti_file *source, volume *image)
{
    const nifti_2_header *header = &source->header;
    voxel_encoding encoding = {source->type, source->swapped,
                               isfinite(header->scl_slope) ? header->scl_slope : 0,
                               isfinite(header->scl_inter) ? header->scl_inter : 0};
    if (gzseek(source->stream, header->vox_offset, SEEK_SET) < 0)
        return FAIL("it is cut short");
    if (!voxels_read(read_bytes, source, encoding, image))
        return false;

    /* zlib compares the checksum only when it meets the end. */
    int code = Z_OK;
    (void)gzgetc(source->stream);
    gzerror(source->stream, &code);
    return code == Z_OK || FAIL("it is %s", code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static void close_file(nifti_file *source)
{
    if (source->stream)
        gzclose(source->stream);
    source->stream = NULL;
    input_close(&source->file);
}

static bool open_file(nifti_file *source, const char *path)
{
    close_file(source);
    if (!input_open(&source->file, path))
        return false;
    source->stream = gzopen(path, "rb");
    return source->stream || FAIL("cannot open %s", path);
}

/* Where the last three letters of .hdr or .img start, before any .gz; 0 if the path lacks them. */
static size_t find_ending(const char *path, const char *ending)
{
    size_t end = strlen(path) - (path_ends_with(path, ".gz") ? 3 : 0);
    return end >= 4 && strncasecmp(path + end - 4, ending, 4) == 0 ? end - 3 : 0;
}

/* `path` names either file of a pair. Opens the one with this ending. If that exists both
 * gzipped and not, it takes the one that is like `path`. */
static bool open_pair_file(nifti_file *source, const char *path, const char *ending)
{
    size_t at = find_ending(path, ".hdr") + find_ending(path, ".img");
    if (at == 0)
        return FAIL("it is the header of a pair, and must be named .hdr beside its .img");
    if (find_ending(path, ending))
        return open_file(source, path);
    char *name = NULL;
    if (asprintf(&name, "%.*s%s.gz", (int)at, path, ending + 1) < 0)
        return FAIL("out of memory");
    for (size_t k = at; isupper((unsigned char)path[at]) && k < at + 3; k++)
        name[k] = (char)toupper((unsigned char)name[k]);
    bool has_gzipped = access(name, F_OK) == 0;
    name[at + 3] = '\0';
    if (has_gzipped && (path_ends_with(path, ".gz") || access(name, F_OK) != 0))
        name[at + 3] = '.';
    bool ok = open_file(source, name);
    free(name);
    return ok;
}

/* Reads the header from the open file, or from the .hdr beside it if that is the .img of a pair.
 * An image in a single file may be named .img too. */
static bool find_header(nifti_file *source, const char *path)
{
    if (read_header(source) && !(source->is_pair && find_ending(path, ".img")))
        return true;
    return find_ending(path, ".img") && open_pair_file(source, path, ".hdr") && read_header(source);
}

static bool read_nifti(nifti_file *source, const char *path, volume *image)
{
    if (!find_header(source, path))
        return false;
    find_axes(&source->header, image);
    return (!source->is_pair || open_pair_file(source, path, ".img")) && find_type(source) &&
           find_size(source, image) && find_affine(&source->header, image) &&
           read_values(source, image);
}

/* A NIfTI header may quote an Interfile one, so it is looked for first. */
static bool is_interfile(nifti_file *source)
{
    bool is_nifti = read_header(source);
    return gzrewind(source->stream) == 0 && !is_nifti && interfile_recognise(&source->file);
}

bool volume_read(const char *path, volume *image)
{
    *image = (volume){0};
    nifti_file source = {0};
    bool ok = open_file(&source, path);
    if (ok && is_interfile(&source))
        ok = interfile_read(&source.file, image);
    else if (ok)
        ok = read_nifti(&source, path, image) || FAIL("%s: %s", path, failure_message());
    close_file(&source);
    return ok;
}
