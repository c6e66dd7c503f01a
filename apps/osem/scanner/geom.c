/* CASToR's .geom: a scanner as flat sectors around the z axis, each made of modules, these of
 * submodules, and these of crystals. Every key has one value for each layer.
 *
 * Crystals are numbered around the ring fastest, then by ring from the lowest z, then by layer. The
 * first sector is at +y, turned by "rsectors first angle"; the numbers run from there towards +x,
 * or towards -x if the direction is CCW. */
#include "castor_keys.h"

#include <assert.h>
#include <math.h>

enum { ACROSS, ALONG, LEVELS = 4, MAX_SHIFTS = 1024 };

/* The keys of each level, from the crystals up to the sectors. Sectors stand in a straight line
 * only along z, so the transaxial direction has three levels. */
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

/* The crystals in a straight line through a sector, across or along z. Each level has `counts`
 * parts of the level below, with `gaps` between them. */
typedef struct {
    double crystal_size, counts[LEVELS], gaps[LEVELS];
} crystal_line;

typedef struct {
    crystal_line lines[2];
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

static bool read_line(const layer_keys *layer, int direction, crystal_line *line)
{
    /* CASToR looks only for the start of this key, and its own files have both forms. */
    const char *size_key = direction == ALONG ? "crystals size axial" : "crystals size transaxial";
    if (direction == ACROSS && !keys_text(layer->keys, size_key) &&
        keys_text(layer->keys, "crystals size trans"))
        size_key = "crystals size trans";

    *line = (crystal_line){.counts = {1, 1, 1, 1}};
    bool ok = read_length(layer, size_key, &line->crystal_size) &&
              keys_require(layer->keys, level_keys[direction][0].count);
    for (int level = 0; ok && level < LEVELS && level_keys[direction][level].count; level++)
        ok = read_count(layer, level_keys[direction][level].count, &line->counts[level]) &&
             read_number(layer, level_keys[direction][level].gap, &line->gaps[level]);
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
           read_line(layer, ACROSS, &shape->lines[ACROSS]) &&
           read_line(layer, ALONG, &shape->lines[ALONG]);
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

/* In crystals. */
static double line_length(const crystal_line *line)
{
    return line->counts[0] * line->counts[1] * line->counts[2] * line->counts[3];
}

/* A crystal's distance from the middle of the line. Its index is a mixed-radix number with a
 * digit for each level. Each digit says how far that part is from the middle of the part that
 * holds it. */
static double line_position(const crystal_line *line, uint32_t index)
{
    double position = 0, width = line->crystal_size; /* of one part of the level */
    for (int level = 0; level < LEVELS; level++) {
        uint32_t count = (uint32_t)line->counts[level];
        double pitch = width + line->gaps[level];
        position += (index % count - (count - 1) / 2.0) * pitch;
        index /= count;
        width += (count - 1) * pitch;
    }
    assert(index == 0);
    return position;
}

static void place_layer(const layer_shape *shape, const sector_order *order, uint32_t first_row,
                        scanner *self)
{
    uint32_t width = (uint32_t)line_length(&shape->lines[ACROSS]);
    uint32_t rings = (uint32_t)line_length(&shape->lines[ALONG]);
    uint32_t ring_size = width * (uint32_t)shape->sectors;
    assert(first_row + (uint64_t)rings * ring_size <= self->crystal_count);
    double outwards = shape->radius + shape->depth / 2;
    for (uint32_t detector = 0; detector < ring_size; detector++) {
        uint32_t sector = detector / width;
        double angle = (shape->first_angle + sector * shape->span / shape->sectors) * M_PI / 180;
        double sine = sin(angle), cosine = cos(angle);
        double sideways = line_position(&shape->lines[ACROSS], detector % width);
        for (uint32_t ring = 0; ring < rings; ring++) {
            uint32_t row = first_row + ring * ring_size + detector;
            float *crystal = self->crystals[row];
            crystal[0] = (float)(order->direction * (outwards * sine + sideways * cosine));
            crystal[1] = (float)(outwards * cosine - sideways * sine);
            crystal[2] = (float)(line_position(&shape->lines[ALONG], ring) +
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
            shape->sectors * line_length(&shape->lines[ACROSS]) * line_length(&shape->lines[ALONG]);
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
