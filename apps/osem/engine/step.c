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

/* Back-projects the subset's ratios into sums and shares, and finds the peak (see weigh.cl). */
static bool project_subset(engine *self, uint32_t subset, skl_vector *image, quantum unit,
                           float *peak)
{
    projector *work = &self->events.work;
    uint32_t bits = 0;
    REQUIRE(start_sums(&self->devices, self->sums));
    SKL(skl_vector_fill(self->peaks, &bits, sizeof bits));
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
    skl_function *greater_peak;
    REQUIRE(devices_function(&self->devices, GREATER_PEAK, 0, &greater_peak));
    SKL(skl_reduce(greater_peak, self->peaks, NULL, sizeof bits, &bits));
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

/* projected is the image as the projectors saw it. */
static bool update_image(engine *self, skl_vector *projected, quantum unit, bool has_shares)
{
    device_set *devices = &self->devices;
    SKL(skl_vector_distribute(self->sums, SKL_BLOCK));
    SKL(skl_vector_distribute(projected, SKL_BLOCK));
    skl_vector *from_sums = NULL, *from_both = NULL;
    bool ok = devices_view(devices, COUNTS_TO_FLOAT, self->sums,
                           SKL_ARGS(skl_real(1 / unit.per_unit)), &from_sums);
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
    return ok && (!has_shares || start_sums(devices, self->shares));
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
