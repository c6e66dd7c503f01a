/* What an estimate of scatter keeps for all frames: a coarse scanner and a coarse grid, a mask of
 * the object, and a sample of the scanner's pairs. Scatter is smooth, so coarse is enough. All
 * sizes follow from the scanner and the mu-maps alone. */
#include "pet/corrections/scatter.h"

#include "pet/corrections/single_scatter.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum {
    DETECTORS_AROUND = 64,
    RING_SPACINGS_ACROSS = 12, /* the coarse rings are this part of the diameter apart */
    MAX_RINGS = 16,
    OBJECT_VOXELS_ACROSS = 96,
    COARSE_VOXELS_ACROSS = 40, /* at most */
    SCATTER_POINTS = 2000,     /* about as many at most */
    SAMPLED_PAIRS = 1 << 20
};

/* As parts of the bore's radius. Matter beside a detector would swamp its sum. Matter past the ends
 * of the scanner sends photons back into it. */
static const double field_radius = 0.9, axial_margin = 0.3;

/* The largest distance between knots, as a part of the radius. The scale makes up for multiple
 * scatter and for activity past the scanner's ends, and those change only over such a length.
 * Closer knots would follow the noise of the tails instead, and put ripples along z into the
 * image. */
static const double knot_spacing = 0.6;

/* A tenth of water's, in 1/cm. */
static const double min_object_mu = 0.01;

typedef struct {
    skl_pet_model *model;
    const skl_pet_scanner *scanner;
    scanner_bounds bounds;
    double pitch; /* about the distance between neighbouring crystals */
} setup;

static skl_status make_cylinder(skl_pet_scatter *self, const setup *from)
{
    double radius = from->bounds.mean_radius;
    double length = fmax(from->bounds.max[2] - from->bounds.min[2], from->pitch);
    double rings = fmin(ceil(length * RING_SPACINGS_ACROSS / (2 * radius)) + 1, MAX_RINGS);
    coarse_scanner *cylinder = &self->cylinder;
    *cylinder = (coarse_scanner){
        .rings = (int32_t)rings,
        .around = DETECTORS_AROUND,
        .knots = (int32_t)fmin(ceil(length / (knot_spacing * radius)) + 1, MAX_KNOTS),
        .radius = (float)radius,
        .first_z = (float)((from->bounds.min[2] + from->bounds.max[2] - length) / 2),
        .length = (float)length};
    assert(cylinder->rings >= 2 && cylinder->knots <= MAX_KNOTS); /* for interpolation */
    uint64_t count = (uint64_t)cylinder->rings * DETECTORS_AROUND;
    RETURN_IF_ERROR(ALLOCATE(from->model->context, self->detectors, count));
    for (uint64_t k = 0; k < count; k++) {
        uint64_t ring = k / DETECTORS_AROUND;
        double angle = 2 * M_PI * (double)(k % DETECTORS_AROUND) / DETECTORS_AROUND;
        self->detectors[k][0] = (float)(radius * cos(angle));
        self->detectors[k][1] = (float)(radius * sin(angle));
        self->detectors[k][2] = (float)(cylinder->first_z + length * (double)ring / (rings - 1));
    }
    return make_table(from->model->context, "float", count * count, NULL, &self->table);
}

/* Whole slices span the scanner's length, and `margin` more lie past each end. */
static skl_pet_grid grid_in_bore(const setup *from, double voxel, uint32_t *margin)
{
    const scanner_bounds *bounds = &from->bounds;
    double length = fmax(bounds->max[2] - bounds->min[2] + from->pitch, voxel);
    double slices = round(length / voxel), thickness = length / slices;
    uint32_t across = (uint32_t)ceil(2 * field_radius * bounds->min_radius / voxel);
    *margin = (uint32_t)ceil(axial_margin * bounds->min_radius / thickness);
    return (skl_pet_grid){{across, across, (uint32_t)fmin(slices, UINT16_MAX) + 2 * *margin},
                          {voxel, voxel, thickness},
                          {0, 0, (bounds->min[2] + bounds->max[2]) / 2}};
}

/* A new image of the mu-maps, as coarse_mu.cl averages them. */
typedef struct {
    double width, threshold;
    int samples;
} averaging;

static skl_status average_mu(const setup *from, const skl_pet_grid *grid, averaging how,
                             skl_vector **image)
{
    skl_pet_model *model = from->model;
    coarse_grid place = coarse_grid_of(grid);
    skl_vector *voxels;
    RETURN_IF_ERROR(make_table(model->context, "float", voxel_count(grid->size), NULL, image));
    RETURN_IF_ERROR(skl_index_view(model->context, voxel_count(grid->size), &voxels));
    skl_status status = kernel_map(
        &model->kernels, COARSE_MU, voxels,
        SKL_ARGS(BY_VALUE(place), skl_real(how.width), skl_int(how.samples),
                 skl_real(field_radius * from->bounds.min_radius), skl_real(how.threshold),
                 skl_whole(model->maps), skl_uint(model->map_count), skl_whole(model->mu)),
        *image);
    discard(&voxels);
    return status;
}

/* The mask reaches about one of its voxels past the object, which covers the true events that the
 * crystals' width moves outwards. `volume` becomes the mask's, in mm^3. */
static skl_status make_object_mask(skl_pet_scatter *self, const setup *from, double *volume)
{
    uint32_t margin;
    double voxel = fmax(2 * from->bounds.min_radius / OBJECT_VOXELS_ACROSS, from->pitch);
    skl_pet_grid grid = grid_in_bore(from, voxel, &margin);
    self->object_grid = coarse_grid_of(&grid);
    RETURN_IF_ERROR(average_mu(from, &grid,
                               (averaging){.width = 2, .threshold = min_object_mu, .samples = 4},
                               &self->object_mask));
    summary found;
    RETURN_IF_ERROR(kernel_summarize(&from->model->kernels, SUMMARY_OF_MAGNITUDE, self->object_mask,
                                     SKL_ARGS(skl_real(INFINITY)), &found));
    if (found.magnitudes.count == 0)
        return FAIL(from->model->context, SKL_ERR_ARGUMENT,
                    "the mu-maps have nothing inside the scanner that could scatter");
    *volume = found.magnitudes.count * grid.voxel[0] * grid.voxel[1] * grid.voxel[2];
    return SKL_OK;
}

static skl_status copy_table(skl_context *context, skl_vector *table, skl_vector **copy)
{
    discard(copy);
    RETURN_IF_ERROR(
        make_table(context, skl_vector_type(table), skl_vector_length(table), NULL, copy));
    return skl_vector_copy(table, *copy);
}

/* The activity can be reconstructed only within the scanner's length, so the sensitivity is set to
 * 0 in the margins past its ends. */
static skl_status make_sensitivity(skl_pet_scatter *self, const setup *from, uint32_t margin)
{
    skl_pet_model *coarse = self->coarse;
    const skl_pet_grid *grid = &coarse->settings.grid;
    RETURN_IF_ERROR(skl_pet_image_create(coarse, &self->sensitivity));
    coarse->normaliser = from->model->normaliser; /* borrowed, as its table may be large */
    skl_status status =
        skl_pet_sensitivity(coarse, from->scanner, skl_pet_least_sample(from->scanner, grid), NULL,
                            self->sensitivity, NULL);
    coarse->normaliser = (normaliser){0};
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(
        skl_pet_image_mask(coarse, self->sensitivity, field_radius * from->bounds.min_radius));
    skl_vector *voxels;
    RETURN_IF_ERROR(skl_index_view(coarse->context, coarse->voxels, &voxels));
    status = kernel_zip(&coarse->kernels, MASK_SLICE, self->sensitivity, voxels,
                        SKL_ARGS(skl_uint(grid->size[2]), skl_uint(margin)), self->sensitivity);
    discard(&voxels);
    return status;
}

/* Attenuation is traced through the mu-maps themselves, as in the final image. */
static skl_status make_coarse_model(skl_pet_scatter *self, const setup *from, double volume)
{
    skl_pet_model *model = from->model;
    uint32_t margin;
    double voxel =
        fmax(2 * from->bounds.min_radius / COARSE_VOXELS_ACROSS, cbrt(volume / SCATTER_POINTS));
    skl_pet_settings settings = {.grid = grid_in_bore(from, voxel, &margin),
                                 .method = model->settings.method};
    RETURN_IF_ERROR(skl_pet_model_create(model->context, &settings, &self->coarse));
    RETURN_IF_ERROR(copy_table(model->context, model->maps, &self->coarse->maps));
    RETURN_IF_ERROR(copy_table(model->context, model->mu, &self->coarse->mu));
    self->coarse->map_count = model->map_count;
    self->coarse->map_voxels = model->map_voxels;
    RETURN_IF_ERROR(
        average_mu(from, &settings.grid, (averaging){.width = 1, .samples = 6}, &self->mu));
    return make_sensitivity(self, from, margin);
}

static skl_status draw_pairs(skl_pet_scatter *self, const setup *from, const scanner_tables *tables,
                             skl_vector **numbers)
{
    skl_context *context = from->model->context;
    uint64_t count = tables->sampling.sample;
    self->pair_weight = (double)tables->sampling.candidates / (double)count;
    RETURN_IF_ERROR(skl_index_view(context, count, numbers));
    RETURN_IF_ERROR(skl_vector_create(context, "uint2", count, &self->rows));
    RETURN_IF_ERROR(skl_vector_create(context, "skl_pet_event", count, &self->pairs));
    RETURN_IF_ERROR(kernel_map(&from->model->kernels, EVENT_OF_PAIR, *numbers,
                               SKL_ARGS(skl_each(self->rows), BY_VALUE(tables->sampling),
                                        skl_whole(tables->crystals), skl_whole(tables->pairs)),
                               self->pairs));
    return skl_pet_normalise(from->model, self->rows, self->pairs);
}

static skl_status sample_pairs(skl_pet_scatter *self, const setup *from)
{
    scanner_tables tables = {0};
    skl_vector *numbers = NULL;
    skl_status status = scanner_upload(from->model->context, from->scanner, SAMPLED_PAIRS, &tables);
    if (status == SKL_OK)
        status = draw_pairs(self, from, &tables, &numbers);
    discard(&numbers);
    scanner_tables_destroy(&tables);
    return status;
}

static skl_status set_up(skl_pet_scatter *self, skl_pet_model *model,
                         const skl_pet_scanner *scanner)
{
    setup from = {model, scanner, scanner_find_bounds(scanner), 0};
    const scanner_bounds *bounds = &from.bounds;
    double around = 2 * M_PI * bounds->mean_radius / scanner->crystal_count, volume = 0;
    from.pitch = fmax(sqrt(around * (bounds->max[2] - bounds->min[2])), around);
    if (!(bounds->min_radius > bounds->mean_radius / 2 && skl_pet_pair_count(scanner) > 0))
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "scatter is simulated for crystals on a cylinder around the z axis, but the "
                    "nearest is %g mm from it, and the mean distance is %g",
                    bounds->min_radius, bounds->mean_radius);
    RETURN_IF_ERROR(make_cylinder(self, &from));
    RETURN_IF_ERROR(make_object_mask(self, &from, &volume));
    RETURN_IF_ERROR(make_coarse_model(self, &from, volume));
    return sample_pairs(self, &from);
}

skl_status skl_pet_scatter_create(skl_pet_model *model, const skl_pet_scanner *scanner,
                                  const skl_pet_energy *energy, skl_pet_scatter **scatter)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    skl_context *context = model->context;
    RETURN_IF_ERROR(REQUIRED(context, scanner));
    RETURN_IF_ERROR(REQUIRED(context, energy));
    RETURN_IF_ERROR(REQUIRED(context, scatter));
    RETURN_IF_ERROR(scanner_check(context, scanner));
    RETURN_IF_ERROR(check_energy(context, energy));
    if (model->map_count == 0 || model->settings.tof_fwhm > 0)
        return FAIL(context, SKL_ERR_STATE, "skl_pet_scatter_create: %s",
                    model->map_count == 0 ? "the model has no mu-map"
                                          : "scatter is not simulated with time of flight");
    skl_pet_scatter *created;
    RETURN_IF_ERROR(ALLOCATE(context, created, 1));
    created->energy = *energy;
    skl_status status = set_up(created, model, scanner);
    if (status == SKL_OK)
        *scatter = created;
    else
        (void)skl_pet_scatter_destroy(created);
    return status;
}

skl_status skl_pet_scatter_destroy(skl_pet_scatter *scatter)
{
    if (!scatter)
        return SKL_OK;
    skl_vector **vectors[] = {&scatter->mu,    &scatter->sensitivity, &scatter->object_mask,
                              &scatter->pairs, &scatter->rows,        &scatter->sample,
                              &scatter->table};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        discard(vectors[k]);
    (void)skl_pet_model_destroy(scatter->coarse);
    free(scatter->detectors);
    free(scatter);
    return SKL_OK;
}
