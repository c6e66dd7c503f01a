#include "pet/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FWHM_PER_SIGMA 2.3548200450309493

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

size_t reference_voxels(const skl_pet_grid *grid)
{
    return (size_t)grid->size[0] * grid->size[1] * grid->size[2];
}

/* ---- One row of the system matrix ------------------------------------------------------- */

/* A LOR in voxel indices: the point at parameter t in [0, 1] is start + t * span. */
typedef struct {
    const uint32_t *size;
    double start[3], span[3];
    double length, sigma, tof; /* in mm; sigma is 0 without time of flight */
} ray;

/* Takes a row's weights: either sums image under them, or adds amount times them to target. */
typedef struct {
    const double *image;
    const float *narrow_image;
    double sum;
    double *target;
    double amount;
} visitor;

static void visit(const ray *lor, const double at[3], double weight, double t, visitor *out)
{
    size_t voxel = 0;
    for (int axis = 2; axis >= 0; axis--) {
        if (at[axis] < 0 || at[axis] >= lor->size[axis])
            return;
        voxel = voxel * lor->size[axis] + (size_t)at[axis];
    }
    if (lor->sigma > 0) {
        double sigmas = ((t - 0.5) * lor->length - lor->tof) / lor->sigma;
        if (fabs(sigmas) > 3)
            return;
        weight *= exp(-0.5 * sigmas * sigmas) / (lor->sigma * sqrt(2 * M_PI) * 0.9973);
    }
    if (out->target)
        out->target[voxel] += weight * out->amount;
    else
        out->sum += weight * (out->image ? out->image[voxel] : (double)out->narrow_image[voxel]);
}

static void trace_joseph(const ray *lor, int main_axis, visitor *out)
{
    int a = (main_axis + 1) % 3, b = (main_axis + 2) % 3;
    double step = lor->length / fabs(lor->span[main_axis]);
    for (uint32_t plane = 0; plane < lor->size[main_axis]; plane++) {
        double t = (plane - lor->start[main_axis]) / lor->span[main_axis];
        if (t < 0 || t > 1)
            continue;
        double p = lor->start[a] + t * lor->span[a], q = lor->start[b] + t * lor->span[b];
        for (int corner = 0; corner < 4; corner++) {
            double at[3];
            at[main_axis] = plane;
            at[a] = floor(p) + (corner & 1);
            at[b] = floor(q) + (corner >> 1);
            visit(lor, at, step * (1 - fabs(p - at[a])) * (1 - fabs(q - at[b])), t, out);
        }
    }
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Cuts the LOR at every voxel face, and gives each piece to the voxel that holds its middle. */
static void trace_siddon(const ray *lor, visitor *out)
{
    double *cuts = zeroed((size_t)lor->size[0] + lor->size[1] + lor->size[2] + 5, sizeof *cuts);
    size_t count = 0;
    cuts[count++] = 0;
    cuts[count++] = 1;
    for (int axis = 0; axis < 3; axis++)
        for (uint32_t face = 0; lor->span[axis] != 0 && face <= lor->size[axis]; face++) {
            double t = (face - 0.5 - lor->start[axis]) / lor->span[axis];
            if (t > 0 && t < 1)
                cuts[count++] = t;
        }
    qsort(cuts, count, sizeof *cuts, compare_doubles);
    for (size_t piece = 1; piece < count; piece++) {
        double t = 0.5 * (cuts[piece - 1] + cuts[piece]), at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = floor(lor->start[axis] + t * lor->span[axis] + 0.5);
        visit(lor, at, (cuts[piece] - cuts[piece - 1]) * lor->length, t, out);
    }
    free(cuts);
}

static void trace(ray *lor, skl_pet_method method, const skl_pet_event *event, visitor *out)
{
    int main_axis = 0;
    for (int axis = 0; axis < 3; axis++) {
        lor->length = hypot(lor->length, (double)event->to[axis] - (double)event->from[axis]);
        if (fabs(lor->span[axis]) > fabs(lor->span[main_axis]) * (1 + 1e-13))
            main_axis = axis;
    }
    if (lor->length == 0)
        return;
    if (lor->sigma > 0)
        lor->sigma = fmax(lor->sigma, 0.5 * lor->length / fabs(lor->span[main_axis]));
    if (method == SKL_PET_JOSEPH)
        trace_joseph(lor, main_axis, out);
    else
        trace_siddon(lor, out);
}

static void trace_grid(const reference_settings *settings, double tof_fwhm,
                       const skl_pet_event *event, visitor *out)
{
    const skl_pet_grid *grid = &settings->grid;
    ray lor = {.size = grid->size, .sigma = tof_fwhm / FWHM_PER_SIGMA, .tof = event->tof};
    for (int axis = 0; axis < 3; axis++) {
        double from = event->from[axis], to = event->to[axis];
        lor.start[axis] =
            (from - grid->center[axis]) / grid->voxel[axis] + 0.5 * (grid->size[axis] - 1);
        lor.span[axis] = (to - from) / grid->voxel[axis];
    }
    trace(&lor, settings->method, event, out);
}

double reference_project(const reference_settings *settings, const skl_pet_event *event,
                         const double *image)
{
    visitor forward = {.image = image};
    trace_grid(settings, settings->tof_fwhm, event, &forward);
    return forward.sum;
}

void reference_back_project(const reference_settings *settings, const skl_pet_event *event,
                            double value, double *image)
{
    visitor back = {.target = image, .amount = value};
    trace_grid(settings, settings->tof_fwhm, event, &back);
}

/* ---- Attenuation ------------------------------------------------------------------------ */

/* Solves affine * (index, 1) = point by elimination. */
static void locate(const reference_mu_map *map, const float point[3], double index[3])
{
    double rows[3][4];
    memcpy(rows, map->affine, sizeof rows);
    for (int row = 0; row < 3; row++)
        rows[row][3] = (double)point[row] - rows[row][3];
    int pivots[3];
    for (int row = 0; row < 3; row++) {
        int pivot = 0;
        for (int column = 1; column < 3; column++)
            if (fabs(rows[row][column]) > fabs(rows[row][pivot]))
                pivot = column;
        pivots[row] = pivot;
        for (int other = 0; other < 3; other++) {
            double factor = other == row ? 0 : rows[other][pivot] / rows[row][pivot];
            for (int column = 0; column < 4; column++)
                rows[other][column] -= factor * rows[row][column];
        }
    }
    for (int row = 0; row < 3; row++)
        index[pivots[row]] = rows[row][3] / rows[row][pivots[row]];
}

static double survival(const reference_settings *settings, const reference_mu_map *map,
                       const skl_pet_event *event)
{
    if (!map)
        return 1;
    ray lor = {.size = map->size};
    locate(map, event->from, lor.start);
    locate(map, event->to, lor.span);
    for (int axis = 0; axis < 3; axis++)
        lor.span[axis] -= lor.start[axis];
    visitor forward = {.narrow_image = map->values};
    trace(&lor, settings->method, event, &forward);
    return exp(-0.1 * forward.sum);
}

/* ---- Images ----------------------------------------------------------------------------- */

void reference_blur(const skl_pet_grid *grid, double fwhm, double *image)
{
    if (fwhm == 0)
        return;
    size_t voxels = reference_voxels(grid);
    double *before = zeroed(voxels, sizeof *before);
    long stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        double sigma = fwhm / FWHM_PER_SIGMA / grid->voxel[axis];
        long radius = lround(ceil(3 * sigma)), side = grid->size[axis];
        memcpy(before, image, voxels * sizeof *image);
        memset(image, 0, voxels * sizeof *image);
        double total = 0;
        for (long offset = -radius; offset <= radius; offset++) {
            double weight = exp(-0.5 * pow((double)offset / sigma, 2));
            total += weight;
            for (long voxel = 0; voxel < (long)voxels; voxel++) {
                long place = voxel / stride % side + offset;
                if (place >= 0 && place < side)
                    image[voxel] += weight * before[voxel + offset * stride];
            }
        }
        for (size_t voxel = 0; voxel < voxels; voxel++)
            image[voxel] /= total;
        stride *= side;
    }
    free(before);
}

void reference_mask(const reference_settings *settings, double *sensitivity)
{
    const skl_pet_grid *grid = &settings->grid;
    for (size_t voxel = 0; settings->fov_radius > 0 && voxel < reference_voxels(grid); voxel++) {
        size_t index[2] = {voxel % grid->size[0], voxel / grid->size[0] % grid->size[1]};
        double at[2];
        for (int axis = 0; axis < 2; axis++)
            at[axis] = grid->center[axis] +
                       ((double)index[axis] - 0.5 * (grid->size[axis] - 1)) * grid->voxel[axis];
        if (hypot(at[0], at[1]) > settings->fov_radius)
            sensitivity[voxel] = 0;
    }
}

double reference_error(const float *actual, const double *expected, size_t count)
{
    double difference = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        difference += pow((double)actual[i] - expected[i], 2);
        norm += expected[i] * expected[i];
    }
    return difference == 0 ? 0 : sqrt(difference / norm);
}

/* ---- Sensitivity ------------------------------------------------------------------------ */

static double azimuth(const skl_pet_scanner *scanner, uint32_t crystal)
{
    const float *at = scanner->crystals[crystal];
    return scanner->azimuths ? (double)scanner->azimuths[crystal]
                             : atan2((double)at[1], (double)at[0]);
}

static void add_pair(const reference_settings *settings, const reference_mu_map *map,
                     const skl_pet_scanner *scanner, uint32_t a, uint32_t b, double *sensitivity)
{
    skl_pet_event event = {0};
    memcpy(event.from, scanner->crystals[a], sizeof event.from);
    memcpy(event.to, scanner->crystals[b], sizeof event.to);
    double rise = fabs((double)event.to[2] - (double)event.from[2]);
    double angle = fabs(remainder(azimuth(scanner, a) - azimuth(scanner, b), 2 * M_PI));
    /* Crystals that are exactly at a limit count, however their floats were rounded. */
    if ((scanner->max_axial_difference > 0 && rise > scanner->max_axial_difference + 1e-4) ||
        angle < scanner->min_angle - 1e-4)
        return;
    visitor back = {.target = sensitivity, .amount = survival(settings, map, &event)};
    trace_grid(settings, 0, &event, &back);
}

void reference_sensitivity(const reference_settings *settings, const reference_mu_map *map,
                           const skl_pet_scanner *scanner, double *sensitivity)
{
    memset(sensitivity, 0, reference_voxels(&settings->grid) * sizeof *sensitivity);
    uint32_t size = scanner->ring_size;
    for (uint32_t a = 0; size == 0 && a < scanner->crystal_count; a++)
        for (uint32_t b = 0; b < a; b++)
            add_pair(settings, map, scanner, a, b, sensitivity);
    for (uint32_t r = 0; size > 0 && r < scanner->ring_pair_count; r++)
        for (uint32_t d = 0; d < scanner->detector_pair_count; d++)
            add_pair(settings, map, scanner,
                     scanner->ring_pairs[r][0] * size + scanner->detector_pairs[d][0],
                     scanner->ring_pairs[r][1] * size + scanner->detector_pairs[d][1], sensitivity);
    reference_blur(&settings->grid, settings->psf_fwhm, sensitivity);
    reference_mask(settings, sensitivity);
}

/* ---- Reconstruction --------------------------------------------------------------------- */

size_t reference_step(const reference_problem *problem, uint32_t subset, double *image)
{
    const reference_settings *settings = problem->settings;
    const reference_mu_map *map =
        problem->map && !problem->map->sensitivity_only ? problem->map : NULL;
    size_t voxels = reference_voxels(&settings->grid), counted = 0;
    double *blurred = zeroed(voxels, sizeof *blurred), *errors = zeroed(voxels, sizeof *errors);
    memcpy(blurred, image, voxels * sizeof *image);
    reference_blur(&settings->grid, settings->psf_fwhm, blurred);

    for (size_t i = subset; i < problem->event_count; i += problem->subsets) {
        const skl_pet_event *event = &problem->events[i];
        double m = (double)event->multiplicative * survival(settings, map, event);
        double expected = m * reference_project(settings, event, blurred) + (double)event->additive;
        if (expected == 0)
            continue;
        counted++;
        reference_back_project(settings, event, m / expected, errors);
    }

    reference_blur(&settings->grid, settings->psf_fwhm, errors);
    for (size_t voxel = 0; voxel < voxels; voxel++) {
        double s = problem->sensitivity[voxel];
        image[voxel] = s > 0 ? image[voxel] * errors[voxel] * problem->subsets / s : 0;
    }
    free(blurred);
    free(errors);
    return counted;
}

void reference_reconstruct(const reference_problem *problem, int iterations, double *image)
{
    for (size_t voxel = 0; voxel < reference_voxels(&problem->settings->grid); voxel++)
        image[voxel] = problem->sensitivity[voxel] > 0;
    for (int iteration = 0; iteration < iterations; iteration++)
        for (uint32_t subset = 0; subset < problem->subsets; subset++)
            reference_step(problem, subset, image);
}
