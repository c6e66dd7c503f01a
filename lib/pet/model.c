#include "pet/model.h"

#include "pet/geometry.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a reconstruction needs for each voxel. The floats are the image, the sensitivity and four
 * working images. The integers are the sums in 32 bits; and in 64 bits the sums, the fractions, and
 * room to merge one of them. */
enum { VOXEL_BYTES = 6 * sizeof(float) + sizeof(uint32_t) + 3 * sizeof(uint64_t) };

static uint64_t image_memory(const skl_pet_model *model, uint64_t map_voxels)
{
    return model->voxels * VOXEL_BYTES + map_voxels * sizeof(float) + model->normaliser.bytes;
}

uint64_t model_spare_memory(const skl_pet_model *model)
{
    return model->devices.memory - image_memory(model, model->map_voxels);
}

/* `piece` is the largest vector that `what` needs, in bytes. */
static skl_status check_memory(const skl_pet_model *model, const char *what, const uint32_t size[3],
                               uint64_t map_voxels, uint64_t piece)
{
    const device_set *devices = &model->devices;
    uint64_t needed = image_memory(model, map_voxels);
    if (needed <= devices->memory && piece <= devices->allocation)
        return SKL_OK;
    return FAIL(model->context, SKL_ERR_MEMORY,
                "%s of %" PRIu32 " x %" PRIu32 " x %" PRIu32 " voxels does not fit in memory: each "
                "device needs %" PRIu64 " MB, %" PRIu64 " MB of it in one piece, and has %" PRIu64
                " MB, in pieces of up to %" PRIu64 " MB",
                what, size[0], size[1], size[2], needed / 1000000, piece / 1000000,
                devices->memory / 1000000, devices->allocation / 1000000);
}

static skl_status check_settings(const skl_context *context, const skl_pet_settings *settings)
{
    if (settings->method != SKL_PET_JOSEPH && settings->method != SKL_PET_SIDDON)
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "skl_pet_model_create: the method is %d, and must be SKL_PET_JOSEPH or "
                    "SKL_PET_SIDDON",
                    (int)settings->method);
    double tof = settings->tof_fwhm, psf = settings->psf_fwhm;
    if (!(tof >= 0 && psf >= 0 && isfinite(tof + psf)))
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "skl_pet_model_create: tof_fwhm is %g and psf_fwhm is %g; each must be a width "
                    "in mm, or 0 for none",
                    tof, psf);
    return SKL_OK;
}

/* The mu-maps' geometries are kept in a vector of int, so that the caller's context needs no type
 * for them. */
enum { GEOMETRY_WORDS = sizeof(image_geometry) / sizeof(int32_t) };

static skl_status set_up(skl_pet_model *model)
{
    skl_context *context = model->context;
    const skl_pet_settings *settings = &model->settings;
    RETURN_IF_ERROR(check_settings(context, settings));
    RETURN_IF_ERROR(geometry_of_grid(context, settings, &model->grid));
    memcpy(model->size, model->grid.size, sizeof model->grid.size);
    model->voxels = voxel_count(settings->grid.size);
    RETURN_IF_ERROR(devices_describe(context, &model->devices));
    RETURN_IF_ERROR(
        check_memory(model, "a grid", settings->grid.size, 0, model->voxels * sizeof(uint64_t)));

    RETURN_IF_ERROR(SKL_DEFINE(context, skl_pet_line));
    RETURN_IF_ERROR(SKL_DEFINE(context, skl_pet_event));
    RETURN_IF_ERROR(SKL_DEFINE(context, skl_pet_ray));
    RETURN_IF_ERROR(make_table(context, "int", GEOMETRY_WORDS, NULL, &model->maps));
    RETURN_IF_ERROR(make_table(context, "float", 1, NULL, &model->mu));
    RETURN_IF_ERROR(skl_vector_create(context, "ulong", model->voxels, &model->sums));
    RETURN_IF_ERROR(skl_vector_create(context, "float", model->voxels, &model->projected));
    RETURN_IF_ERROR(skl_vector_create(context, "float", model->voxels, &model->scratch));
    model->has_psf = settings->psf_fwhm > 0;
    if (!model->has_psf)
        return SKL_OK;
    return gaussian_create(context, &settings->grid, settings->psf_fwhm, &model->psf);
}

skl_status skl_pet_model_create(skl_context *context, const skl_pet_settings *settings,
                                skl_pet_model **model)
{
    RETURN_IF_ERROR(REQUIRED(context, context));
    RETURN_IF_ERROR(REQUIRED(context, settings));
    RETURN_IF_ERROR(REQUIRED(context, model));
    skl_pet_model *created;
    RETURN_IF_ERROR(ALLOCATE(context, created, 1));
    *created = (skl_pet_model){.context = context,
                               .references = 1,
                               .settings = *settings,
                               .kernels = {.context = context, .devices = &created->devices}};
    skl_status status = set_up(created);
    if (status == SKL_OK)
        *model = created;
    else
        (void)skl_pet_model_destroy(created);
    return status;
}

skl_pet_model *model_retain(skl_pet_model *model)
{
    model->references++;
    return model;
}

skl_status skl_pet_model_destroy(skl_pet_model *model)
{
    if (!model || --model->references > 0)
        return SKL_OK;
    gaussian_destroy(&model->psf);
    discard(&model->maps);
    discard(&model->mu);
    normaliser_destroy(&model->normaliser);
    discard(&model->sums);
    discard(&model->projected);
    discard(&model->scratch);
    kernels_destroy(&model->kernels);
    free(model);
    return SKL_OK;
}

/* ---- Attenuation ------------------------------------------------------------------------ */

static skl_status upload_maps(const skl_pet_model *model, const skl_pet_mu_map *maps,
                              uint32_t count, skl_vector **geometries, skl_vector **mu,
                              uint64_t *voxels)
{
    skl_context *context = model->context;
    RETURN_IF_ERROR(
        make_table(context, "int", max_of(count, 1) * GEOMETRY_WORDS, NULL, geometries));
    for (uint64_t k = 0; k < count; k++) {
        image_geometry place;
        if (!maps[k].values)
            return FAIL(context, SKL_ERR_ARGUMENT, "mu-map %" PRIu64 " has no values", k);
        RETURN_IF_ERROR(geometry_of_mu_map(context, &maps[k], model->grid.weighting, &place));
        *voxels += voxel_count(maps[k].size);
        RETURN_IF_ERROR(
            check_memory(model, "a mu-map", maps[k].size, *voxels, *voxels * sizeof(float)));
        RETURN_IF_ERROR(skl_vector_write(*geometries, k * GEOMETRY_WORDS, GEOMETRY_WORDS, &place));
    }

    RETURN_IF_ERROR(make_table(context, "float", max_of(*voxels, 1), NULL, mu));
    uint64_t first = 0;
    for (uint32_t k = 0; k < count; k++) {
        uint64_t length = voxel_count(maps[k].size);
        RETURN_IF_ERROR(skl_vector_write(*mu, first, length, maps[k].values));
        first += length;
    }
    return SKL_OK;
}

static skl_status check_map_values(const skl_context *context, const skl_pet_mu_map *maps,
                                   uint32_t count)
{
    for (uint32_t k = 0; k < count; k++)
        for (uint64_t voxel = 0; voxel < voxel_count(maps[k].size); voxel++)
            if (!isfinite(maps[k].values[voxel]))
                return FAIL(context, SKL_ERR_ARGUMENT,
                            "mu-map %" PRIu32 " is %g in voxel %" PRIu64 ", and must be finite", k,
                            (double)maps[k].values[voxel], voxel);
    return SKL_OK;
}

skl_status skl_pet_model_set_mu_maps(skl_pet_model *model, const skl_pet_mu_map *maps,
                                     uint32_t count)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    if (count > 0)
        RETURN_IF_ERROR(REQUIRED(model->context, maps));
    skl_vector *geometries = NULL, *mu = NULL;
    uint64_t voxels = 0;
    skl_status status = upload_maps(model, maps, count, &geometries, &mu, &voxels);
    if (status == SKL_OK)
        status = check_map_values(model->context, maps, count);
    if (status != SKL_OK) {
        discard(&geometries);
        discard(&mu);
        return status;
    }
    discard(&model->maps);
    discard(&model->mu);
    model->maps = geometries;
    model->mu = mu;
    model->map_count = count;
    model->map_voxels = voxels;
    return SKL_OK;
}

/* ---- For the other files ---------------------------------------------------------------- */

skl_status model_check_image(const skl_pet_model *model, const skl_vector *image, const char *what)
{
    RETURN_IF_ERROR(check_type(model->context, image, "float", what));
    if (skl_vector_length(image) != model->voxels)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "%s has %" PRIu64 " elements, but the grid has %" PRIu64 " voxels", what,
                    skl_vector_length(image), model->voxels);
    return SKL_OK;
}

skl_status model_start_sums(skl_pet_model *model, kernel_name adder, skl_vector *sums)
{
    assert(adder == ADD_64 || adder == ADD_32);
    const uint64_t zero = 0;
    skl_function *add;
    RETURN_IF_ERROR(kernel_get(&model->kernels, adder, 0, &add));
    RETURN_IF_ERROR(skl_vector_fill(sums, &zero, adder == ADD_32 ? sizeof(uint32_t) : sizeof zero));
    return skl_vector_accumulate(sums, add);
}
