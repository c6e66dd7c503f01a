/* CASToR's .geom: a scanner as flat sectors around the z axis, each made of modules, these of
 * submodules, and these of crystals. Every key has one value for each layer.
 *
 * Crystals are numbered around the ring fastest, then by ring from the lowest z, then by layer. The
 * first sector is at +y, turned by "rsectors first angle"; the numbers run from there towards +x,
 * or towards -x if the direction is CCW. */
#include "castor_keys.h"

#include <math.h>

enum { ACROSS, ALONG, LEVELS = 4, MAX_SHIFTS = 1024 };

/* From the crystals outwards. A sector has no neighbour across its own plane. */
static const struct {
    const char *count, *gap;
} level_keys[2][LEVELS] = {
    [ACROSS] = {{"number of crystals transaxial", "crystal gap transaxial"},
                {"number of submodules transaxial", "submodule gap transaxial"},
                {"number of modules transaxial", "module gap transaxial"}},
    [ALONG] = {{"number of crystals axial", "crystal gap axial"},
               {"number of submodules axial", "submodule gap axial"},
               {"number of modules axial", "module gap axial"},
               {"number of rsectors axial", "rsector gap axial"}},
};

/* The crystals in a straight line through a sector. */
typedef struct {
    double crystal_size, counts[LEVELS], gaps[LEVELS];
} crystal_row;

typedef struct {
    crystal_row rows[2];
    double radius, depth;              /* to the sectors' inner faces; of a crystal */
    double sectors, first_angle, span; /* in degrees */
} layer_shape;

typedef struct {
    double direction;          /* 1 for CW, and -1 for CCW */
    uint64_t count;            /* of shifts, which the sectors take in turn */
    double shifts[MAX_SHIFTS]; /* along z */
} sector_order;

/* ---- The keys ----------------------------------------------------------------------------- */

typedef struct {
    key_list *keys;
    uint64_t index, count;
} layer_keys;

/* Leaves the value as it was if the key is absent. */
static bool read_number(const layer_keys *layer, const char *key, double *value)
{
    double values[CASTOR_MAX_LAYERS] = {0};
    values[layer->index] = *value;
    bool ok = keys_numbers(layer->keys, key, layer->count, values);
    *value = values[layer->index];
    return ok;
}

static bool read_length(const layer_keys *layer, const char *key, double *value)
{
    return keys_require(layer->keys, key) && read_number(layer, key, value) &&
           (*value > 0 || FAIL("%s: \"%s\" is %g, not above 0", layer->keys->path, key, *value));
}

static bool read_count(const layer_keys *layer, const char *key, double *value)
{
    return read_number(layer, key, value) &&
           ((*value >= 1 && *value == floor(*value)) ||
            FAIL("%s: \"%s\" is %g, not a whole number above 0", layer->keys->path, key, *value));
}

static bool read_row(const layer_keys *layer, int way, crystal_row *row)
{
    /* CASToR looks only for the start of this key, and its own files have both forms. */
    const char *size_key = way == ALONG ? "crystals size axial" : "crystals size transaxial";
    if (way == ACROSS && !keys_text(layer->keys, size_key) &&
        keys_text(layer->keys, "crystals size trans"))
        size_key = "crystals size trans";

    *row = (crystal_row){.counts = {1, 1, 1, 1}};
    bool ok = read_length(layer, size_key, &row->crystal_size) &&
              keys_require(layer->keys, level_keys[way][0].count);
    for (int level = 0; ok && level < LEVELS && level_keys[way][level].count; level++)
        ok = read_count(layer, level_keys[way][level].count, &row->counts[level]) &&
             read_number(layer, level_keys[way][level].gap, &row->gaps[level]);
    return ok;
}

static bool read_shape(const layer_keys *layer, layer_shape *shape)
{
    *shape = (layer_shape){.span = 360};
    return keys_require(layer->keys, "number of rsectors") &&
           read_count(layer, "number of rsectors", &shape->sectors) &&
           read_length(layer, "scanner radius", &shape->radius) &&
           read_length(layer, "crystals size depth", &shape->depth) &&
           read_number(layer, "rsectors first angle", &shape->first_angle) &&
           read_number(layer, "rsectors angular span", &shape->span) &&
           read_row(layer, ACROSS, &shape->rows[ACROSS]) &&
           read_row(layer, ALONG, &shape->rows[ALONG]);
}

static bool read_order(key_list *keys, sector_order *order)
{
    static const char count_key[] = "rsectors nbZShift", shift_key[] = "rsectors ZShift";
    const char *direction = keys_text(keys, "rotation direction");
    *order = (sector_order){.direction = direction && keys_match(direction, "CCW") ? -1 : 1};
    if (direction && order->direction > 0 && !keys_match(direction, "CW"))
        return FAIL("%s: \"rotation direction\" is %s, which is neither CW nor CCW", keys->path,
                    direction);
    if (!keys_count(keys, count_key, MAX_SHIFTS, &order->count))
        return false;
    if (order->count > 0)
        return keys_require(keys, shift_key) &&
               keys_numbers(keys, shift_key, order->count, order->shifts);
    order->count = 1;
    const char *shifts = keys_text(keys, shift_key);
    return !shifts || shifts[strspn(shifts, "0.,+- ")] == '\0' ||
           FAIL("%s: \"%s\" is %s, but CASToR ignores it without \"%s\"; give the number of shifts "
                "there, or remove them",
                keys->path, shift_key, shifts, count_key);
}

/* ---- The crystals ------------------------------------------------------------------------- */

static double row_length(const crystal_row *row)
{
    return row->counts[0] * row->counts[1] * row->counts[2] * row->counts[3];
}

/* From the middle of the row. The index has a digit for each level, which says how far that part is
 * from the middle of the part that holds it. */
static double row_position(const crystal_row *row, uint32_t index)
{
    double position = 0, width = row->crystal_size;
    for (int level = 0; level < LEVELS; level++) {
        uint32_t count = (uint32_t)row->counts[level];
        double pitch = width + row->gaps[level];
        position += (index % count - (count - 1) / 2.0) * pitch;
        index /= count;
        width += (count - 1) * pitch;
    }
    return position;
}

static void place_layer(const layer_shape *shape, const sector_order *order, uint32_t first_row,
                        scanner *self)
{
    uint32_t width = (uint32_t)row_length(&shape->rows[ACROSS]);
    uint32_t rings = (uint32_t)row_length(&shape->rows[ALONG]);
    uint32_t ring_size = width * (uint32_t)shape->sectors;
    double outwards = shape->radius + shape->depth / 2;
    for (uint32_t detector = 0; detector < ring_size; detector++) {
        uint32_t sector = detector / width;
        double angle = (shape->first_angle + sector * shape->span / shape->sectors) * M_PI / 180;
        double sine = sin(angle), cosine = cos(angle);
        double sideways = row_position(&shape->rows[ACROSS], detector % width);
        for (uint32_t ring = 0; ring < rings; ring++) {
            uint32_t row = first_row + ring * ring_size + detector;
            float *crystal = self->crystals[row];
            crystal[0] = (float)(order->direction * (outwards * sine + sideways * cosine));
            crystal[1] = (float)(outwards * cosine - sideways * sine);
            crystal[2] = (float)(row_position(&shape->rows[ALONG], ring) +
                                 order->shifts[sector % order->count]);
            self->normals[row][0] = (float)(order->direction * sine);
            self->normals[row][1] = (float)cosine;
            self->normals[row][2] = 0;
        }
    }
}

static bool build_crystals(key_list *keys, layer_list *layers, scanner *self)
{
    const char *modality = keys_text(keys, "modality");
    if (modality && !keys_match(modality, "PET"))
        return FAIL("%s: \"modality\" is %s, but only PET is read", keys->path, modality);
    layer_shape shapes[CASTOR_MAX_LAYERS];
    for (uint64_t index = 0; index < layers->count; index++) {
        layer_shape *shape = &shapes[index];
        if (!read_shape(&(layer_keys){keys, index, layers->count}, shape))
            return false;
        layers->crystals[index] =
            shape->sectors * row_length(&shape->rows[ACROSS]) * row_length(&shape->rows[ALONG]);
    }
    sector_order order;
    if (!read_order(keys, &order) || !castor_check_layers(keys, layers) ||
        !scanner_reserve_oriented(self, layers->all_crystals, keys->path))
        return false;
    uint32_t first_row = 0;
    for (uint64_t index = 0; index < layers->count; index++) {
        place_layer(&shapes[index], &order, first_row, self);
        first_row += (uint32_t)layers->crystals[index];
    }
    return true;
}

bool geom_read(const input *file, scanner *self)
{
    return castor_scanner_read(file, build_crystals, self);
}
