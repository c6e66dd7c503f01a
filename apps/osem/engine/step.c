/* One subset's update. doc/projector.md explains the units. */
#include "state.h"

#include <math.h>
#include <string.h>

/* Amounts, as powers of two: that of a line through an image at its level, and the least that the
 * greatest of a subset may be. */
enum { USUAL_AMOUNT = 18, FAINTEST_PEAK = 14 };

static float power_of_two(int exponent)
{
    return ldexpf(1, exponent < -120 ? -120 : exponent > 120 ? 120 : exponent);
}

/* It depends on the image and the number of events alone, so that a resumed run has the same. */
static quantum choose_quantum(const engine *self)
{
    const int32_t *size = self->grid.size;
    double usual_sum = self->level * fmax(size[0], size[1]);
    uint64_t events = divide_up(self->events.total, self->events.subsets);
    return (quantum){.per_unit =
                         power_of_two(USUAL_AMOUNT + (isnormal(usual_sum) ? ilogb(usual_sum) : 0)),
                     .ceiling = power_of_two(62 - ilogb((double)events))};
}

/* Gives the greatest of all devices' peaks, and clears them. */
static bool take_peak(engine *self, uint32_t *peak)
{
    const uint32_t zero = 0;
    skl_function *greater_peak;
    REQUIRE(devices_function(&self->devices, GREATER_PEAK, 0, &greater_peak));
    SKL(skl_reduce(greater_peak, self->peaks, NULL, sizeof *peak, peak));
    SKL(skl_vector_fill(self->peaks, &zero, sizeof zero));
    return true;
}

/* Back-projects the subset's ratios into sums and shares, and finds the peak (see weigh.cl). */
static bool project_subset(engine *self, uint32_t subset, skl_vector *image, quantum unit,
                           float *peak)
{
    projector *work = &self->events.work;
    REQUIRE(start_sums(&self->devices, ADD_COUNTS, self->sums));
    for (uint64_t number = 0; number < events_batch_count(self); number++) {
        const batch *lines;
        REQUIRE(events_get_batch(self, subset, number, &lines));
        REQUIRE(projector_forward(work, lines, image));
        REQUIRE(projector_each_line(work, WEIGH_LINES,
                                    SKL_ARGS(skl_own(lines->lines), skl_own(work->partial_sums),
                                             BY_VALUE(self->grid), BY_VALUE(unit), skl_whole(image),
                                             skl_whole(self->sums), skl_whole(self->shares),
                                             skl_own(work->amounts), skl_own(self->peaks))));
        REQUIRE(projector_back(work, lines, self->sums));
    }
    uint32_t bits;
    REQUIRE(take_peak(self, &bits));
    memcpy(peak, &bits, sizeof bits);
    return true;
}

static bool project_precisely(engine *self, uint32_t subset, skl_vector *image, quantum *unit,
                              float *peak)
{
    *unit = choose_quantum(self);
    REQUIRE(project_subset(self, subset, image, *unit, peak));
    if (*peak == 0 || *peak >= power_of_two(FAINTEST_PEAK))
        return true;
    /* Additive terms dwarf the image, and every ratio was lost in rounding. */
    unit->per_unit = power_of_two(ilogbf(unit->per_unit) + USUAL_AMOUNT - ilogbf(*peak));
    return project_subset(self, subset, image, *unit, peak);
}

/* Merging bounds a job of several devices, so sums travel in 32 bits whenever their total is sure
 * to fit. The error image, a view, is the same either way. */
static bool merge_sums(engine *self, quantum unit, skl_vector **errors)
{
    device_set *devices = &self->devices;
    uint32_t count = (uint32_t)skl_device_count(devices->context), too_wide = count == 1;
    if (count > 1) {
        uint64_t voxels = skl_vector_length(self->sums);
        REQUIRE(start_sums(devices, ADD_NARROW, self->narrow_sums));
        REQUIRE(devices_launch(devices, NARROW_SUMS, 0, voxels, 1, lesser(devices->group_size, 256),
                               SKL_ARGS(skl_whole(self->sums), skl_uint(voxels),
                                        skl_uint(UINT32_MAX / count), skl_whole(self->narrow_sums),
                                        skl_own(self->peaks))));
        REQUIRE(take_peak(self, &too_wide));
    }
    skl_vector *sums = too_wide ? self->sums : self->narrow_sums;
    SKL(skl_vector_distribute(sums, SKL_BLOCK));
    return devices_view(devices, too_wide ? COUNTS_TO_FLOAT : NARROW_TO_FLOAT, sums,
                        SKL_ARGS(skl_real(1 / unit.per_unit)), errors);
}

/* projected is the image as the projectors saw it. */
static bool update_image(engine *self, skl_vector *projected, quantum unit, bool has_shares)
{
    device_set *devices = &self->devices;
    SKL(skl_vector_distribute(projected, SKL_BLOCK));
    skl_vector *from_sums = NULL, *from_both = NULL;
    bool ok = merge_sums(self, unit, &from_sums);
    if (ok && has_shares)
        ok = skelter_ok(skl_vector_distribute(self->shares, SKL_BLOCK)) &&
             devices_view(
                 devices, ADD_SHARES, from_sums,
                 SKL_ARGS(skl_each(self->shares), skl_each(projected), skl_real(1 / unit.ceiling)),
                 &from_both);
    skl_vector *errors = from_both ? from_both : from_sums;
    if (ok && self->blurred_errors) {
        ok = gaussian_apply(devices, &self->psf, errors, self->blurred_errors);
        errors = self->blurred_errors;
    }
    skl_function *update;
    ok = ok && devices_function(devices, UPDATE_VOXEL, 0, &update) &&
         skelter_ok(skl_zip(update, self->image, errors,
                            SKL_ARGS(skl_each(self->sensitivity), skl_uint(self->events.subsets)),
                            self->image));
    discard(&from_both);
    discard(&from_sums);
    return ok && (!has_shares || start_sums(devices, ADD_COUNTS, self->shares));
}

bool engine_step(engine *self, uint32_t subset)
{
    if (subset >= self->events.subsets)
        return FAIL("there is no subset %u among %u", subset, self->events.subsets);
    double start = MPI_Wtime();
    skl_vector *projected = self->blurred_image ? self->blurred_image : self->image;
    if (self->blurred_image)
        REQUIRE(gaussian_apply(&self->devices, &self->psf, self->image, projected));
    SKL(skl_vector_distribute(projected, SKL_COPY));

    double shared = MPI_Wtime(), read_before = self->seconds.read;
    quantum unit;
    float peak;
    REQUIRE(project_precisely(self, subset, projected, &unit, &peak));
    double summed = MPI_Wtime();

    REQUIRE(update_image(self, projected, unit, isinf(peak)) && engine_measure_image(self));
    self->seconds.project += summed - shared - (self->seconds.read - read_before);
    self->seconds.update += shared - start + MPI_Wtime() - summed;
    return true;
}
