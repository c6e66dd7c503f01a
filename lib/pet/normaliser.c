#include "pet/normaliser.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MMR_CRYSTALS = MMR_RINGS * MMR_DETECTORS, MAX_SOLID_ANGLE = 4 };

/* The arrays of an mMR's file that are used: geometry, interference, efficiencies, axial effects.
 */
enum { MMR_ARRAYS = 4 };
static const uint64_t mmr_starts[MMR_ARRAYS + 1] = {MMR_GEOMETRY, MMR_INTERFERENCE,
                                                    MMR_EFFICIENCIES, MMR_AXIAL, MMR_AXIAL_END};

typedef struct {
    double min, max;
} value_range;

static skl_status check_factors(const skl_context *context, const char *what, const float *values,
                                uint64_t first, uint64_t end, value_range *found)
{
    *found = (value_range){INFINITY, 0};
    for (uint64_t k = first; k < end; k++) {
        if (!(values[k] >= 0 && isfinite(values[k])))
            return FAIL(context, SKL_ERR_ARGUMENT,
                        "number %" PRIu64 " of %s is %g, and must be finite and not negative", k,
                        what, (double)values[k]);
        found->min = values[k] < found->min ? values[k] : found->min;
        found->max = values[k] > found->max ? values[k] : found->max;
    }
    return found->max > 0 ? SKL_OK : FAIL(context, SKL_ERR_ARGUMENT, "%s are all 0", what);
}

static skl_status bound_mmr(const skl_context *context, const float *file, uint32_t crystals,
                            double *bound)
{
    value_range of[MMR_ARRAYS];
    if (crystals != MMR_CRYSTALS)
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "an mMR's normalisation is for %d crystals, but the scanner has %" PRIu32,
                    MMR_CRYSTALS, crystals);
    for (int k = 0; k < MMR_ARRAYS; k++)
        RETURN_IF_ERROR(check_factors(context, "the mMR's factors", file, mmr_starts[k],
                                      mmr_starts[k + 1], &of[k]));
    if (of[3].min == 0)
        return FAIL(context, SKL_ERR_ARGUMENT, "an axial divisor of the mMR's normalisation is 0");
    *bound *= of[0].max * of[1].max * of[2].max * of[2].max / of[3].min;
    return SKL_OK;
}

static uint64_t table_length(const skl_pet_normalisation *given, uint64_t crystals)
{
    return given->mmr            ? SKL_PET_MMR_FLOATS
           : given->pair_factors ? crystals * (crystals - 1) / 2
                                 : 0;
}

/* A sensitivity is summed in fixed point, so it needs a bound on any pair's factor. This is the
 * product of each kind of factor's maximum, rounded up to a power of two, by which floats divide
 * exactly. Every factor is checked on the way. */
static skl_status find_upper_bound(const skl_context *context, const skl_pet_normalisation *given,
                                   uint32_t crystals, double *upper_bound)
{
    double bound = given->solid_angle ? MAX_SOLID_ANGLE : 1;
    value_range found;
    if (given->efficiencies) {
        RETURN_IF_ERROR(check_factors(context, "the crystals' efficiencies", given->efficiencies, 0,
                                      crystals, &found));
        bound *= found.max * found.max;
    }
    if (given->mmr)
        RETURN_IF_ERROR(bound_mmr(context, given->mmr, crystals, &bound));
    if (given->pair_factors) {
        RETURN_IF_ERROR(check_factors(context, "the pairs' factors", given->pair_factors, 0,
                                      table_length(given, crystals), &found));
        bound *= found.max;
    }
    if (!(bound > 1e-18 && bound < 1e18))
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "the normalisation reaches %g; scale it to lie between 1e-18 and 1e18", bound);
    *upper_bound = exp2(ceil(log2(bound)));
    return SKL_OK;
}

static skl_status upload_faces(skl_context *context, const skl_pet_scanner *scanner,
                               const skl_pet_normalisation *given, skl_vector **table)
{
    float(*faces)[4];
    RETURN_IF_ERROR(ALLOCATE(context, faces, scanner->crystal_count));
    skl_status status = SKL_OK;
    for (uint32_t row = 0; row < scanner->crystal_count && status == SKL_OK; row++) {
        const float *at = scanner->crystals[row], radial[3] = {at[0], at[1], 0};
        const float *normal = given->normals ? given->normals[row] : radial;
        float length = hypotf(hypotf(normal[0], normal[1]), normal[2]);
        if (given->solid_angle && !(length > 0 && isfinite(length)))
            status = FAIL(context, SKL_ERR_ARGUMENT,
                          "the solid angle needs a normal for crystal %" PRIu32 ", which %s", row,
                          given->normals ? "has none" : "lies on the z axis");
        for (int axis = 0; axis < 3 && given->solid_angle; axis++)
            faces[row][axis] = normal[axis] / length;
        faces[row][3] = given->efficiencies ? given->efficiencies[row] : 1;
    }
    if (status == SKL_OK)
        status = make_table(context, "float4", scanner->crystal_count, faces, table);
    free(faces);
    return status;
}

skl_status normaliser_create(skl_context *context, const skl_pet_scanner *scanner,
                             const skl_pet_normalisation *given, uint64_t spare_bytes,
                             normaliser *self)
{
    RETURN_IF_ERROR(scanner_check(context, scanner));
    if (given->mmr && given->pair_factors)
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "a normalisation has an mMR's file or factors of pairs, but not both");
    uint64_t length = table_length(given, scanner->crystal_count);
    self->bytes = length * sizeof(float);
    if (self->bytes > spare_bytes)
        return FAIL(context, SKL_ERR_MEMORY,
                    "the pairs' factors take %" PRIu64 " MB, which the devices cannot spare",
                    self->bytes / 1000000);
    double diameter = given->solid_angle ? 2 * scanner_find_bounds(scanner).min_radius : 0;
    if (given->solid_angle && !(diameter > 0 && isfinite(diameter)))
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "the solid angle needs crystals around the z axis, and none on it");
    self->settings = (normalisation_settings){.crystals = scanner->crystal_count,
                                              .needs_crystals = given->efficiencies || length > 0,
                                              .is_mmr = given->mmr != NULL,
                                              .has_pair_factors = given->pair_factors != NULL,
                                              .diameter = (float)diameter,
                                              .max_solid_angle = MAX_SOLID_ANGLE};
    RETURN_IF_ERROR(find_upper_bound(context, given, scanner->crystal_count, &self->upper_bound));
    RETURN_IF_ERROR(upload_faces(context, scanner, given, &self->faces));
    return make_table(context, "float", max_of(length, 1),
                      given->mmr ? given->mmr : given->pair_factors, &self->table);
}

void normaliser_destroy(normaliser *self)
{
    discard(&self->faces);
    discard(&self->table);
    *self = (normaliser){0};
}

/* ---- Using it --------------------------------------------------------------------------- */

skl_status normaliser_check_scanner(const skl_context *context, const normaliser *self,
                                    const skl_pet_scanner *scanner)
{
    if (self->faces && self->settings.crystals != scanner->crystal_count)
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "the scanner has %" PRIu32 " crystals, but the model's normalisation is for "
                    "%" PRIu32,
                    scanner->crystal_count, self->settings.crystals);
    return SKL_OK;
}

double normaliser_upper_bound(const normaliser *self)
{
    return self->faces ? self->upper_bound : 1;
}

skl_status normalise_rays(kernel_set *kernels, const normaliser *self,
                          const scanner_tables *scanner, uint64_t first, skl_vector *slots,
                          skl_vector *rays)
{
    if (!self->faces)
        return SKL_OK;
    return kernel_zip(kernels, NORMALISE_RAY, rays, slots,
                      SKL_ARGS(skl_uint(first), BY_VALUE(scanner->sampling),
                               skl_whole(scanner->crystals), skl_whole(scanner->pairs),
                               BY_VALUE(self->settings), skl_whole(self->faces),
                               skl_whole(self->table), skl_real(1 / self->upper_bound)),
                      rays);
}
