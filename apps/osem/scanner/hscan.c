/* CASToR's description of a scanner: a .hscan header, and its crystals in the .lut beside it. */
#include "scanner.h"

#include "osem/files/keys.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_LAYERS = 16 };

typedef struct {
    float center[3], orientation[3];
} lut_entry;

/* A layer's crystals follow those of the one before. */
typedef struct {
    uint64_t count;
    double crystals[MAX_LAYERS];
    double shift[MAX_LAYERS]; /* from a crystal's centre to its end point */
} layer_list;

static bool read_layer_sizes(key_list *keys, uint64_t crystal_count, layer_list *layers)
{
    layers->crystals[0] = (double)crystal_count;
    if (layers->count == 1)
        return true;
    const char *key = "number of crystals in layer";
    key = keys_text(keys, key) ? key : "number of crystals in layer(s)";
    if (!keys_require(keys, key) || !keys_numbers(keys, key, layers->count, layers->crystals))
        return false;
    double total = 0;
    for (uint64_t layer = 0; layer < layers->count; layer++)
        total += layers->crystals[layer];
    return total == (double)crystal_count ||
           FAIL("%s: the layers have %.0f crystals, but \"number of elements\" is %" PRIu64,
                keys->path, total, crystal_count);
}

static bool read_layers(key_list *keys, uint64_t crystal_count, layer_list *layers)
{
    static const char interaction_key[] = "mean depth of interaction";
    static const char depth_key[] = "crystals size depth";
    *layers = (layer_list){.count = 1};
    if (!keys_count(keys, "number of layers", MAX_LAYERS, &layers->count) ||
        !read_layer_sizes(keys, crystal_count, layers))
        return false;
    const char *text = keys_text(keys, interaction_key);
    if (!text || strcmp(text, "-1") == 0)
        return true;

    double interaction[MAX_LAYERS] = {0};
    double depth[MAX_LAYERS] = {0};
    if (!keys_numbers(keys, interaction_key, layers->count, interaction) ||
        !keys_numbers(keys, depth_key, layers->count, depth))
        return false;
    for (uint64_t layer = 0; layer < layers->count; layer++) {
        if (interaction[layer] >= 0 && !keys_require(keys, depth_key))
            return false;
        layers->shift[layer] = interaction[layer] < 0 ? 0 : interaction[layer] - depth[layer] / 2;
    }
    return true;
}

static bool read_grid(key_list *keys, skl_pet_grid *grid)
{
    uint64_t across = 0;
    uint64_t along = 0;
    double width = 0;
    double length = 0;
    if (!keys_count(keys, "voxels number transaxial", SKL_PET_MAX_SIDE, &across) ||
        !keys_count(keys, "voxels number axial", SKL_PET_MAX_SIDE, &along) ||
        !keys_number(keys, "field of view transaxial", &width) ||
        !keys_number(keys, "field of view axial", &length))
        return false;
    if (across > 0 && along > 0 && width > 0 && length > 0)
        *grid = (skl_pet_grid){
            .size = {(uint32_t)across, (uint32_t)across, (uint32_t)along},
            .voxel = {width / (double)across, width / (double)across, length / (double)along},
        };
    return true;
}

static bool open_lut(const char *header_path, input *lut)
{
    const char *dot = strrchr(header_path, '.');
    int stem = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - header_path) : strlen(header_path));
    char *path = NULL;
    if (asprintf(&path, "%.*s.LUT", stem, header_path) < 0)
        return FAIL("out of memory for the name of the .lut beside %s", header_path);
    if (access(path, F_OK) != 0)
        memcpy(path + stem, ".lut", sizeof ".lut");
    bool ok = input_open(lut, path);
    free(path);
    return ok;
}

static bool read_crystals(const input *lut, const layer_list *layers, scanner *self)
{
    enum { STEP = 1024 };
    lut_entry piece[STEP];
    uint64_t layer = 0;
    double layer_end = layers->crystals[0];
    for (uint32_t row = 0; row < self->crystal_count; row++) {
        size_t count = self->crystal_count - row < STEP ? self->crystal_count - row : STEP;
        if (row % STEP == 0 && !input_read(lut, row * sizeof *piece, count * sizeof *piece, piece))
            return false;
        while (row >= layer_end && layer + 1 < layers->count)
            layer_end += layers->crystals[++layer];
        const lut_entry *entry = &piece[row % STEP];
        for (int axis = 0; axis < 3; axis++)
            self->crystals[row][axis] =
                (float)(entry->center[axis] + layers->shift[layer] * entry->orientation[axis]);
        memcpy(self->normals[row], entry->orientation, sizeof entry->orientation);

        /* CASToR measures the angle between orientations, which the crystals of a block share. */
        bool oriented = entry->orientation[0] != 0 || entry->orientation[1] != 0;
        const float *direction = oriented ? entry->orientation : entry->center;
        self->azimuths[row] = atan2f(direction[1], direction[0]);
    }
    return true;
}

static bool read_scanner(key_list *keys, input *lut, scanner *self)
{
    uint64_t count = 0;
    double degrees = 0;
    layer_list layers;
    if (!keys_require(keys, "number of elements") ||
        !keys_count(keys, "number of elements", SCANNER_MAX_CRYSTALS, &count) ||
        !keys_number(keys, "min angle difference", &degrees) ||
        !read_layers(keys, count, &layers) || !read_grid(keys, &self->grid) ||
        !open_lut(keys->path, lut))
        return false;
    if (lut->size != count * sizeof(lut_entry))
        return FAIL("%s has %" PRIu64 " bytes, but the %" PRIu64 " crystals of %s take %" PRIu64,
                    lut->path, lut->size, count, keys->path, count * sizeof(lut_entry));
    self->min_angle = fmax(0, degrees * M_PI / 180);
    self->azimuths = allocate(count, sizeof *self->azimuths, "the crystals");
    self->normals = allocate(count, sizeof *self->normals, "the crystals");
    return self->azimuths && self->normals && scanner_reserve(self, count, keys->path) &&
           read_crystals(lut, &layers, self);
}

bool hscan_read(const input *file, scanner *self)
{
    self->kind = SCANNER_HSCAN;
    key_list keys;
    input lut = {0};
    bool ok = keys_read(file, &keys) && read_scanner(&keys, &lut, self);
    self->damage = keys_find_damage(&keys, file);
    input_close(&lut);
    keys_free(&keys);
    return ok;
}
