/* Interfile images, as STIR (.hv), Siemens (.v.hdr) and CASToR (.hdr) write them: a text header,
 * and the values in the file that it names. They are in the scanner's axes, with x fastest, however
 * the patient lay. */
#include "keys.h"
#include "voxels.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The indices into `names`. A key that exists for each axis has three in a row. Loops below rely
 * on the order of the slopes and intercepts, and of FRAMES and FOURTH_SIZE. */
enum {
    DATA_FILE,
    BYTE_ORDER_KEY,
    NUMBER_FORMAT,
    NUMBER_SIZE,
    DATA_OFFSET,
    FRAME_OFFSET,
    FIRST_BLOCK,
    STIR_SLOPE,
    SIEMENS_SLOPE,
    CASTOR_SLOPE,
    SIEMENS_INTERCEPT,
    CASTOR_INTERCEPT,
    FRAMES,
    FOURTH_SIZE,
    CASTOR_VERSION,
    POSITION,
    DIRECTIONS,
    HARDWARE_ORIGIN,
    SIZE,
    LABEL = SIZE + 3,
    VOXEL = LABEL + 3,
    SIEMENS_VOXEL = VOXEL + 3,
    OFFSET = SIEMENS_VOXEL + 3,
    KEY_COUNT = OFFSET + 3
};
#define FOR_EACH_AXIS(key) key " [1]", key " [2]", key " [3]"
static const char *const names[KEY_COUNT + 1] = {
    [DATA_FILE] = "name of data file",
    [BYTE_ORDER_KEY] = "imagedata byte order",
    [NUMBER_FORMAT] = "number format",
    [NUMBER_SIZE] = "number of bytes per pixel",
    [DATA_OFFSET] = "data offset in bytes",
    [FRAME_OFFSET] = "data offset in bytes [1]",
    [FIRST_BLOCK] = "data starting block",
    [STIR_SLOPE] = "image scaling factor [1]",
    [SIEMENS_SLOPE] = "image slope",
    [CASTOR_SLOPE] = "data rescale slope",
    [SIEMENS_INTERCEPT] = "image intercept",
    [CASTOR_INTERCEPT] = "data rescale offset",
    [FRAMES] = "number of time frames",
    [FOURTH_SIZE] = "matrix size [4]",
    [CASTOR_VERSION] = "CASToR version",
    [POSITION] = "patient orientation",
    [DIRECTIONS] = "image orientation",
    [HARDWARE_ORIGIN] = "umap origin (pixels) [1]",
    [SIZE] = FOR_EACH_AXIS("matrix size"),
    [LABEL] = FOR_EACH_AXIS("matrix axis label"),
    [VOXEL] = FOR_EACH_AXIS("scaling factor (mm/pixel)"),
    [SIEMENS_VOXEL] = FOR_EACH_AXIS("scale factor (mm/pixel)"),
    [OFFSET] = FOR_EACH_AXIS("first pixel offset (mm)"),
};

bool interfile_recognise(const input *file)
{
    if (path_ends_with(file->path, ".hv") || path_ends_with(file->path, ".v.hdr"))
        return true;
    key_list keys;
    bool found = keys_read_interfile(file, (const char *const[]){names[DATA_FILE], NULL}, &keys) &&
                 keys.count > 0;
    keys_free(&keys);
    return found;
}

static bool refuse_value(key_list *keys, int key, const char *reason)
{
    return FAIL("%s: \"%s\" is %s, %s", keys->path, names[key], keys_text(keys, names[key]),
                reason);
}

/* ---- The voxels' positions ---------------------------------------------------------------- */

/* The centre of the first voxel along an axis. Programs mean different things by the header's
 * "first pixel offset":
 *   - Without one, the image is centred.
 *   - CASToR adds its offsets to the crystals' positions, so the image moves the other way.
 *   - In x and y, STIR and the others give the first voxel's centre itself.
 *   - In z, STIR gives the shift from a centred image, but others give the first centre. A value
 *     that is the first centre of a centred image is read in the second way. Read in STIR's way,
 *     it would put half of the image beyond the scanner. */
static double first_centre(int axis, double voxel, uint32_t size, double offset, bool is_castor)
{
    double centred = -voxel * (size - 1) / 2;
    if (isnan(offset))
        return centred;
    if (is_castor)
        return centred - offset;
    bool counts_from_centred = axis == 2 && (offset == 0 || fabs(offset - centred) > 0.51 * voxel);
    return counts_from_centred ? centred + offset : offset;
}

static bool read_axis(key_list *keys, int axis, volume *image)
{
    const char *label = keys_text(keys, names[LABEL + axis]);
    if (label && !keys_match(label, (char[]){(char)('x' + axis), '\0'}))
        return refuse_value(keys, LABEL + axis, "but an image has x, y and z, in that order");
    int voxel_key = (keys_text(keys, names[SIEMENS_VOXEL + axis]) ? SIEMENS_VOXEL : VOXEL) + axis;
    uint64_t size = 0;
    double voxel = 0, offset = NAN;
    if (!keys_require(keys, names[SIZE + axis]) ||
        !keys_count(keys, names[SIZE + axis], SKL_PET_MAX_SIDE, &size) ||
        !keys_require(keys, names[voxel_key]) || !keys_number(keys, names[voxel_key], &voxel) ||
        !keys_number(keys, names[OFFSET + axis], &offset))
        return false;
    if (size == 0 || voxel < FLT_MIN)
        return refuse_value(keys, size == 0 ? SIZE + axis : voxel_key, "not above 0");

    bool is_castor = keys_text(keys, names[CASTOR_VERSION]) != NULL;
    image->size[axis] = (uint32_t)size;
    image->affine[axis][axis] = voxel;
    image->affine[axis][3] = first_centre(axis, voxel, image->size[axis], offset, is_castor);
    return fmax(voxel, fabs(image->affine[axis][3])) <= FLT_MAX ||
           FAIL("%s: its lengths along %c are too large", keys->path, 'x' + axis);
}

/* Siemens gives the directions of x and y in DICOM's axes: left, posterior and superior. They
 * must be those of the scanner's x and y, for the header's patient position. */
static bool check_directions(key_list *keys)
{
    const char *position = keys_text(keys, names[POSITION]);
    orientation axes = orientation_from_name(position ? position : "");
    double cosines[6] = {0};
    if (!keys_text(keys, names[DIRECTIONS]))
        return true;
    if (!keys_numbers(keys, names[DIRECTIONS], 6, cosines))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        signed_axis wanted =
            orientation_direction(axes == ORIENTATION_SCANNER ? ORIENTATION_HFS : axes, axis);
        if (-wanted.sign * cosines[3 * axis + wanted.axis] < 0.9999)
            return refuse_value(keys, DIRECTIONS,
                                "which is not along the scanner's axes for this patient position; "
                                "give the image as NIfTI");
    }
    return true;
}

static bool read_grid(key_list *keys, volume *image)
{
    if (keys_text(keys, names[HARDWARE_ORIGIN]))
        return FAIL("%s is a template of the scanner's hardware, whose place depends on the "
                    "table's; give the hardware map that was made for this scan",
                    keys->path);
    for (int axis = 0; axis < 3; axis++)
        if (!read_axis(keys, axis, image))
            return false;
    for (int key = FRAMES; key <= FOURTH_SIZE; key++) {
        double volumes = 1;
        if (!keys_number(keys, names[key], &volumes))
            return false;
        if (volumes > 1)
            return refuse_value(keys, key, "so it holds several volumes, not one");
    }
    return (voxel_count(image->size) <= SKL_PET_MAX_VOXELS ||
            FAIL("%s has more than %d voxels", keys->path, SKL_PET_MAX_VOXELS)) &&
           check_directions(keys);
}

/* ---- The voxels' values ------------------------------------------------------------------- */

static bool read_type(key_list *keys, number_type *type)
{
    static const struct {
        const char *name;
        char kind;
    } formats[] = {{"float", 'f'},
                   {"short float", 'f'},
                   {"long float", 'f'},
                   {"signed integer", 'i'},
                   {"unsigned integer", 'u'}};
    uint64_t size = 0;
    if (!keys_require(keys, names[NUMBER_FORMAT]) || !keys_require(keys, names[NUMBER_SIZE]) ||
        !keys_count(keys, names[NUMBER_SIZE], sizeof(double), &size))
        return false;
    *type = (number_type){.size = size};
    for (size_t k = 0; k < sizeof formats / sizeof *formats; k++)
        if (keys_match(keys_text(keys, names[NUMBER_FORMAT]), formats[k].name))
            type->kind = formats[k].kind;
    if (!type->kind)
        return refuse_value(keys, NUMBER_FORMAT, "not float, signed integer or unsigned integer");
    return number_type_is_known(*type) ||
           refuse_value(keys, NUMBER_SIZE, "which is no size of that number format");
}

/* The standard's byte order is big-endian by default, but a header that lacks the key was more
 * likely typed for a little-endian file. So the key is needed. */
static bool read_encoding(key_list *keys, voxel_encoding *encoding)
{
    *encoding = (voxel_encoding){.slope = 1};
    if (!read_type(keys, &encoding->type))
        return false;
    for (int key = STIR_SLOPE; key <= CASTOR_INTERCEPT; key++) {
        if (!keys_number(keys, names[key],
                         key <= CASTOR_SLOPE ? &encoding->slope : &encoding->intercept))
            return false;
    }
    if (encoding->type.size == 1)
        return true;
    if (!keys_require(keys, names[BYTE_ORDER_KEY]))
        return false;
    const char *order = keys_text(keys, names[BYTE_ORDER_KEY]);
    encoding->swapped = keys_match(order, "BIGENDIAN");
    return encoding->swapped || keys_match(order, "LITTLEENDIAN") ||
           refuse_value(keys, BYTE_ORDER_KEY, "which is neither LITTLEENDIAN nor BIGENDIAN");
}

typedef struct {
    input file;
    uint64_t offset;
} value_file;

/* A voxel_source. */
static bool next_bytes(void *state, void *data, size_t size)
{
    value_file *source = state;
    source->offset += size;
    return input_read(&source->file, source->offset - size, size, data);
}

static bool open_values(key_list *keys, uint64_t bytes, value_file *source)
{
    enum { BLOCK = 2048 };
    if (!keys_count(keys, names[FIRST_BLOCK], UINT32_MAX, &source->offset))
        return false;
    source->offset *= BLOCK;
    if (!keys_count(keys, names[DATA_OFFSET], UINT32_MAX, &source->offset) ||
        !keys_count(keys, names[FRAME_OFFSET], UINT32_MAX, &source->offset) ||
        !keys_require(keys, names[DATA_FILE]))
        return false;
    char *path = path_beside(keys->path, keys_text(keys, names[DATA_FILE]), "");
    bool opened = path && input_open(&source->file, path);
    free(path);
    if (!opened)
        return FAIL("%s: %s", keys->path, failure_message());

    /* A file that is too long would be read too, with its rows in the wrong places. */
    uint64_t size = source->offset + bytes;
    return source->file.size == size ||
           FAIL("%s is %s: %s describes %" PRIu64 " bytes, and it has %" PRIu64, source->file.path,
                source->file.size < size ? "cut short" : "too long", keys->path, size,
                source->file.size);
}

bool interfile_read(const input *header, volume *image)
{
    key_list keys;
    voxel_encoding encoding;
    value_file source = {0};
    image->names_axes = true;
    bool ok = keys_read_interfile(header, names, &keys) && read_grid(&keys, image) &&
              read_encoding(&keys, &encoding);

    /* This comes before the data offsets are looked up, so that lines which resemble those are not
     * reported: Siemens has several such keys. A damaged offset shows in the file's size anyway. */
    image->damage = keys_find_damage(&keys, header);
    ok = ok && open_values(&keys, voxel_count(image->size) * encoding.type.size, &source) &&
         (voxels_read(next_bytes, &source, encoding, image) ||
          FAIL("%s: %s", header->path, failure_message()));
    input_close(&source.file);
    keys_free(&keys);
    return ok;
}
