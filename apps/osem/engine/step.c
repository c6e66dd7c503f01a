/* One subset's update. doc/projector.md explains the units.
 *
 * It communicates four times: to copy the image to all devices, to read their outcomes, to merge
 * the sums, and to reduce the new image's level. A PSF adds only messages between neighbours. */
#include "state.h"

#include <math.h>
#include <string.h>

/* Amounts, as powers of two: that of a line through an image at its level, and the least that the
 * greatest of a subset may be. */
enum { USUAL_AMOUNT = 18, FAINTEST_PEAK = 14 };

/* For each work-item of narrow.cl. */
enum { NARROW_VOXELS = 4 };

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

static float peak_of(outcome found)
{
    float peak;
    memcpy(&peak, &found.peak, sizeof peak);
    return peak;
}

static bool start_outcomes(engine *self)
{
    device_set *devices = &self->devices;
    size_t group = devices->tiled ? devices->group_size : 1;
    return devices_launch(
        devices, JOIN_PEAKS, 0, group, 1, group,
        SKL_ARGS(skl_own(self->peaks), skl_uint(self->events.has_failed), skl_own(self->outcomes)));
}

/* The host joins the devices' outcomes itself. A reduce would go back to the device for its last
 * step, which costs ranks that share a GPU another turn each. */
static bool join_outcomes(engine *self, outcome *joined)
{
    uint64_t count = skl_vector_length(self->outcomes);
    SKL(skl_vector_read(self->outcomes, 0, count, self->outcomes_read));
    *joined = (outcome){.too_wide = count == 1};
    for (const outcome *each = self->outcomes_read; each != self->outcomes_read + count; each++)
        *joined = (outcome){(uint32_t)greater(joined->peak, each->peak),
                            joined->too_wide | each->too_wide, joined->unread | each->unread};
    return !joined->unread || all_ok(!self->events.has_failed);
}

/* Merging bounds a job of several devices, so sums travel in 32 bits whenever they can. */
static bool narrow_sums(engine *self)
{
    device_set *devices = &self->devices;
    uint32_t count = (uint32_t)skl_device_count(devices->context);
    uint64_t voxels = skl_vector_length(self->sums);
    return count == 1 ||
           (start_sums(devices, ADD_NARROW, self->narrow_sums) &&
            devices_launch(devices, NARROW_SUMS, 0, divide_up(voxels, NARROW_VOXELS), 1,
                           lesser(devices->group_size, 256),
                           SKL_ARGS(skl_whole(self->sums), skl_uint(voxels),
                                    skl_uint(UINT32_MAX / count), skl_whole(self->narrow_sums),
                                    skl_own(self->outcomes))));
}

/* Back-projects the subset's ratios into sums and shares (see weigh.cl). */
static bool project_subset(engine *self, uint32_t subset, skl_vector *image, quantum unit,
                           outcome *found)
{
    projector *work = &self->events.work;
    self->events.has_failed = false;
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
    return start_outcomes(self) && narrow_sums(self) && join_outcomes(self, found);
}

static bool project_precisely(engine *self, uint32_t subset, skl_vector *image, quantum *unit,
                              outcome *found)
{
    *unit = choose_quantum(self);
    REQUIRE(project_subset(self, subset, image, *unit, found));
    float peak = peak_of(*found);
    if (peak == 0 || peak >= power_of_two(FAINTEST_PEAK))
        return true;
    /* Additive terms dwarf the image, and every ratio was lost in rounding. */
    unit->per_unit = power_of_two(ilogbf(unit->per_unit) + USUAL_AMOUNT - ilogbf(peak));
    return project_subset(self, subset, image, *unit, found);
}

/* The error image, a view, is the same from narrow sums as from wide ones. */
static bool merge_sums(engine *self, quantum unit, bool is_narrow, skl_vector **errors)
{
    skl_vector *sums = is_narrow ? self->narrow_sums : self->sums;
    SKL(skl_vector_distribute(sums, SKL_BLOCK));
    return devices_view(&self->devices, is_narrow ? NARROW_TO_FLOAT : COUNTS_TO_FLOAT, sums,
                        SKL_ARGS(skl_real(1 / unit.per_unit)), errors);
}

/* projected is the image as the projectors saw it. */
static bool update_image(engine *self, skl_vector *projected, quantum unit, outcome found)
{
    device_set *devices = &self->devices;
    bool has_shares = isinf(peak_of(found));
    SKL(skl_vector_distribute(projected, SKL_BLOCK));
    skl_vector *from_sums = NULL, *from_both = NULL;
    bool ok = merge_sums(self, unit, !found.too_wide, &from_sums);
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
    outcome found;
    REQUIRE(project_precisely(self, subset, projected, &unit, &found));
    double summed = MPI_Wtime();

    REQUIRE(update_image(self, projected, unit, found) && engine_measure_image(self));
    self->seconds.project += summed - shared - (self->seconds.read - read_before);
    self->seconds.update += shared - start + MPI_Wtime() - summed;
    return true;
}
