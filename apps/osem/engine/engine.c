#include "lattice.h"
#include "state.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The image and the sensitivity, three sums and room to merge one; three images for blurring. */
enum {
    VOXEL_BYTES = 2 * sizeof(float) + sizeof(uint32_t) + 3 * sizeof(uint64_t),
    BLUR_BYTES = 3 * sizeof(float)
};

static uint64_t image_memory(const engine *self)
{
    return voxel_count(self->settings.grid.size) * (VOXEL_BYTES + BLUR_BYTES) +
           sizeof(float) * self->map_voxels;
}

uint64_t engine_spare_memory(const engine *self)
{
    return self->devices.memory - image_memory(self);
}

static bool check_memory(const engine *self, const char *what, const uint32_t size[3],
                         uint64_t piece)
{
    const device_set *devices = &self->devices;
    if (image_memory(self) <= devices->memory && piece <= devices->allocation)
        return true;
    return FAIL("%s of %" PRIu32 " x %" PRIu32 " x %" PRIu32 " voxels does not fit in memory: each "
                "device needs %" PRIu64 " MB, %" PRIu64 " MB of it in one piece, and has %" PRIu64
                " MB, in pieces of up to %" PRIu64 " MB",
                what, size[0], size[1], size[2], image_memory(self) / 1000000, piece / 1000000,
                devices->memory / 1000000, devices->allocation / 1000000);
}

static bool set_up(engine *self, skl_context *context)
{
    const engine_grid *grid = &self->settings.grid;
    device_set *devices = &self->devices;
    REQUIRE(lattice_of_grid(&self->settings, &self->grid) && devices_open(context, devices));
    REQUIRE(check_memory(self, "--size: a grid", grid->size,
                         voxel_count(grid->size) * sizeof(uint64_t)));

    REQUIRE(make_table(context, "lattice", 1, NULL, &self->maps));
    REQUIRE(make_table(context, "float", 1, NULL, &self->mu));
    REQUIRE(image_create(devices, grid, &self->sensitivity));
    REQUIRE(image_create(devices, grid, &self->image));
    SKL(skl_vector_create_like(self->image, "ulong", &self->sums));
    SKL(skl_vector_create_like(self->image, "uint", &self->narrow_sums));
    SKL(skl_vector_create_like(self->image, "ulong", &self->shares));
    SKL(skl_vector_create_per_device(context, "uint", PEAK_SLOTS, &self->peaks));
    SKL(skl_vector_create_per_device(context, "outcome", 1, &self->outcomes));
    self->outcomes_read =
        allocate(skl_vector_length(self->outcomes), sizeof(outcome), "the devices' outcomes");
    REQUIRE(all_ok(self->outcomes_read != NULL));
    REQUIRE(start_sums(devices, ADD_COUNTS, self->shares));
    return !(self->settings.psf_fwhm > 0) ||
           (gaussian_create(devices, grid, self->settings.psf_fwhm, &self->psf) &&
            image_create(devices, grid, &self->blurred_image) &&
            image_create(devices, grid, &self->blurred_errors));
}

bool engine_create(skl_context *context, const engine_settings *settings, engine **created)
{
    engine *self = allocate(1, sizeof *self, "the reconstruction");
    if (!all_ok(self != NULL)) {
        free(self);
        return false;
    }
    self->settings = *settings;
    if (!set_up(self, context)) {
        engine_destroy(self);
        return false;
    }
    *created = self;
    return true;
}

void engine_destroy(engine *self)
{
    if (!self)
        return;
    events_destroy(&self->events);
    gaussian_destroy(&self->psf);
    skl_vector **vectors[] = {&self->mu,       &self->sensitivity,   &self->image,
                              &self->sums,     &self->blurred_image, &self->blurred_errors,
                              &self->shares,   &self->peaks,         &self->narrow_sums,
                              &self->outcomes, &self->maps};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        discard(vectors[i]);
    devices_close(&self->devices);
    free(self->outcomes_read);
    free(self);
}

bool engine_set_mu_maps(engine *self, const engine_mu_map *maps, uint32_t count)
{
    assert(count > 0);
    skl_context *context = self->devices.context;
    discard(&self->maps);
    discard(&self->mu);
    self->map_count = count;
    self->map_voxels = 0;
    self->attenuate_events = !maps[0].sensitivity_only;
    REQUIRE(make_table(context, "lattice", count, NULL, &self->maps));
    for (uint32_t k = 0; k < count; k++) {
        assert(maps[k].sensitivity_only == maps[0].sensitivity_only);
        lattice place;
        REQUIRE(lattice_of_map(&maps[k], self->grid.form, &place));
        self->map_voxels += voxel_count(maps[k].size);
        REQUIRE(check_memory(self, "a mu-map", maps[k].size, self->map_voxels * sizeof(float)));
        SKL(skl_vector_write(self->maps, k, 1, &place));
    }

    REQUIRE(make_table(context, "float", self->map_voxels, NULL, &self->mu));
    uint64_t first = 0;
    for (uint32_t k = 0; k < count; first += voxel_count(maps[k++].size))
        SKL(skl_vector_write(self->mu, first, voxel_count(maps[k].size), maps[k].values));
    return true;
}

/* ---- The image -------------------------------------------------------------------------- */

bool engine_measure_image(engine *self)
{
    skl_function *join;
    skl_vector *levels = NULL;
    struct {
        float sum, greatest;
    } found;
    bool ok = devices_function(&self->devices, JOIN_LEVELS, 0, &join) &&
              devices_view(&self->devices, LEVEL_OF_VOXEL, self->image, NULL, &levels) &&
              skelter_ok(skl_reduce(join, levels, NULL, sizeof found, &found));
    discard(&levels);
    if (ok) {
        double mean = found.sum / (double)skl_vector_length(self->image);
        self->level = sqrt(mean * found.greatest);
    }
    return ok;
}

bool engine_set_image(engine *self, const float *values)
{
    return image_write(&self->settings.grid, values, self->image) && engine_measure_image(self);
}

bool engine_get_image(engine *self, double post_filter_fwhm, float *values)
{
    const engine_grid *grid = &self->settings.grid;
    if (!(post_filter_fwhm > 0))
        return image_read(grid, self->image, values);
    gaussian filter;
    skl_vector *filtered = NULL;
    bool ok = gaussian_create(&self->devices, grid, post_filter_fwhm, &filter) &&
              image_create(&self->devices, grid, &filtered) &&
              gaussian_apply(&self->devices, &filter, self->image, filtered) &&
              image_read(grid, filtered, values);
    discard(&filtered);
    gaussian_destroy(&filter);
    return ok;
}

engine_seconds engine_get_seconds(const engine *self)
{
    return self->seconds;
}
