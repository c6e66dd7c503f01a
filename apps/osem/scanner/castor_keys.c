#include "castor_keys.h"

#include <inttypes.h>
#include <math.h>

bool castor_check_layers(const key_list *keys, const layer_list *layers)
{
    double total = 0;
    for (uint64_t layer = 0; layer < layers->count; layer++)
        total += layers->crystals[layer];
    return total == (double)layers->all_crystals ||
           FAIL("%s: the layers have %.0f crystals, but \"number of elements\" is %" PRIu64,
                keys->path, total, layers->all_crystals);
}

/* An LOR ends at the mean depth of interaction, not at the crystal's centre. Gives the distance
 * from the centre to there, for each layer. A negative depth means the centre. */
static bool read_shifts(key_list *keys, uint64_t layer_count, double *shifts)
{
    static const char interaction_key[] = "mean depth of interaction";
    static const char depth_key[] = "crystals size depth";
    const char *text = keys_text(keys, interaction_key);
    if (!text || strcmp(text, "-1") == 0)
        return true;

    double interaction[CASTOR_MAX_LAYERS] = {0};
    double depth[CASTOR_MAX_LAYERS] = {0};
    if (!keys_numbers(keys, interaction_key, layer_count, interaction) ||
        !keys_numbers(keys, depth_key, layer_count, depth))
        return false;
    for (uint64_t layer = 0; layer < layer_count; layer++) {
        if (interaction[layer] >= 0 && !keys_require(keys, depth_key))
            return false;
        shifts[layer] = interaction[layer] < 0 ? 0 : interaction[layer] - depth[layer] / 2;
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

/* Moves each crystal by its layer's shift along its orientation, and sets its azimuth. */
static void move_to_end_points(const layer_list *layers, const double *shifts, scanner *self)
{
    uint64_t layer = 0;
    double layer_end = layers->crystals[0];
    for (uint32_t row = 0; row < self->crystal_count; row++) {
        while (row >= layer_end && layer + 1 < layers->count)
            layer_end += layers->crystals[++layer];
        float *crystal = self->crystals[row];
        const float *normal = self->normals[row];

        /* CASToR measures the angle between orientations, which the crystals of a block share. */
        const float *direction = normal[0] != 0 || normal[1] != 0 ? normal : crystal;
        self->azimuths[row] = atan2f(direction[1], direction[0]);
        for (int axis = 0; axis < 3; axis++)
            crystal[axis] = (float)(crystal[axis] + shifts[layer] * normal[axis]);
    }
}

static bool read_scanner(key_list *keys, crystal_source *find_crystals, scanner *self)
{
    double degrees = 0;
    double shifts[CASTOR_MAX_LAYERS] = {0};
    layer_list layers = {.count = 1};
    if (!keys_require(keys, "number of elements") ||
        !keys_count(keys, "number of elements", SCANNER_MAX_CRYSTALS, &layers.all_crystals) ||
        !keys_number(keys, "min angle difference", &degrees) ||
        !keys_count(keys, "number of layers", CASTOR_MAX_LAYERS, &layers.count) ||
        !read_grid(keys, &self->grid) || !find_crystals(keys, &layers, self) ||
        !read_shifts(keys, layers.count, shifts))
        return false;
    self->min_angle = fmax(0, degrees * M_PI / 180);
    move_to_end_points(&layers, shifts, self);
    return true;
}

bool castor_scanner_read(const input *file, crystal_source *find_crystals, scanner *self)
{
    self->kind = SCANNER_CASTOR;
    key_list keys;
    bool ok = keys_read(file, &keys) && read_scanner(&keys, find_crystals, self);
    self->damage = keys_find_damage(&keys, file);
    keys_free(&keys);
    return ok;
}
