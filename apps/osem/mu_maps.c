#include "mu_maps.h"

#include "common/job.h"
#include "progress.h"

#include <inttypes.h>
#include <math.h>
#include <nifti2_io.h>
#include <stdlib.h>
#include <string.h>

/* In 1/cm. Resampling leaves values just below 0; tungsten has 2.6. */
static const float min_mu = -0.01F;
static const float max_mu = 10;

/* STIR puts z = 0 at a map's first plane, where the scanner has it in the middle. A short map that
 * starts at z = 0 may really lie there. One that is about as long as the scanner cannot, since it
 * would miss one half of the scanner and reach far beyond the other. */
static bool is_from_stir(const volume *image, orientation axes, const scanner *machine)
{
    return volume_starts_as_in_stir(image, axes) &&
           fabs(image->affine[2][2]) * image->size[2] > 0.75 * machine->length;
}

static void place_map(mu_map *map, orientation axes, const scanner *machine)
{
    volume *image = &map->image;
    memcpy(map->file_affine, image->affine, sizeof image->affine);
    if (axes == ORIENTATION_SCANNER && is_from_stir(image, ORIENTATION_HFS, machine))
        warn("--mu-map %s looks as STIR writes a patient's axes, but is read in the scanner's; "
             "give --orientation HFS",
             map->path);
    bool needs_centring = is_from_stir(image, axes, machine);
    orientation_to_scanner(image->names_axes ? image->axes : axes, image->affine);
    if (needs_centring) {
        volume_centre_planes(image);
        say("--mu-map %s has z = 0 at its first plane, as STIR writes it, and is centred on the "
            "scanner",
            map->path);
    }

    nifti_dmat44 affine = {.m[3][3] = 1};
    memcpy(affine.m, image->affine, sizeof image->affine);
    memcpy(map->to_indices, nifti_dmat44_inverse(affine).m, sizeof map->to_indices);
}

static bool read_map(const char *path, mu_map *map)
{
    map->path = path;
    volume *image = &map->image;
    if (!volume_read(path, image))
        return false;
    for (uint64_t k = 0; k < voxel_count(image->size); k++) {
        float mu = image->values[k];
        if (mu < min_mu || mu > max_mu)
            return FAIL("%s: voxel %" PRIu64 " is %g, which is no attenuation in 1/cm (water has "
                        "0.096); --mu-map takes no Hounsfield units or scaled integers",
                        path, k, (double)mu);
        image->values[k] = mu > 0 ? mu : 0;
    }
    if (*image->damage.text)
        warn("%s", image->damage.text);
    if (image->nan_count > 0)
        warn("--mu-map %s is NaN in %" PRIu64 " voxel%s; NaN counts as 0", path, image->nan_count,
             plural(image->nan_count));
    return true;
}

static bool is_same(const volume *one, const volume *other)
{
    bool same = memcmp(one->size, other->size, sizeof one->size) == 0;
    for (int k = 0; same && k < 12; k++)
        same = one->affine[k / 4][k % 4] == other->affine[k / 4][k % 4];
    for (uint64_t k = 0; same && k < voxel_count(one->size); k++)
        same = one->values[k] == other->values[k];
    return same;
}

bool mu_maps_read(const command_list *paths, orientation axes, const scanner *machine,
                  mu_map_list *self)
{
    for (int k = 0; k < paths->count; k++) {
        mu_map *map = &self->at[self->count++];
        if (!read_map(paths->values[k], map))
            return false;
        place_map(map, axes, machine);
        for (const mu_map *earlier = self->at; earlier < map; earlier++)
            if (is_same(&earlier->image, &map->image))
                warn("--mu-map %s and --mu-map %s are the same map, and maps add up, so it counts "
                     "twice",
                     earlier->path, map->path);
    }
    return true;
}

void mu_maps_free(mu_map_list *self)
{
    for (int k = 0; k < self->count; k++)
        free(self->at[k].image.values);
    self->count = 0;
}

bool mu_maps_hand_over(const mu_map_list *self, skl_pet_model *model)
{
    skl_pet_mu_map maps[COMMAND_LIST_CAPACITY];
    for (int k = 0; k < self->count; k++) {
        const volume *image = &self->at[k].image;
        maps[k] = (skl_pet_mu_map){.values = image->values};
        memcpy(maps[k].size, image->size, sizeof image->size);
        memcpy(maps[k].affine, image->affine, sizeof image->affine);
    }
    return self->count == 0 ||
           skelter_ok(skl_pet_model_set_mu_maps(model, maps, (uint32_t)self->count));
}
