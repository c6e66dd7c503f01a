/* Whether a given sensitivity is that of this scanner and these mu-maps.
 *
 * The grid is divided into a few large regions: ALONG slabs along z, of ACROSS x ACROSS regions
 * each. A sample of the scanner's pairs is back-projected into them, with and without
 * attenuation. The given image divided by that model should be about the same in every region.
 * The image may hold factors that the model lacks, so only large differences count. */
#include "evidence.h"

#include <inttypes.h>

enum { ACROSS = 5, ALONG = 8, SLAB_REGIONS = ACROSS * ACROSS, REGIONS = SLAB_REGIONS * ALONG };
enum { DRAWS = 1 << 16, POINTS = 16, MIN_POINTS = 300 };

typedef struct {
    double given; /* the sum of the given image */
    /* The model: the sum of the pairs' lengths in the region, without and with attenuation. */
    double unattenuated, attenuated;
    int points; /* at which those pairs were sampled there */
} region;

static bool find_voxel(const skl_pet_grid *grid, const double point[3], uint32_t index[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double position = (point[axis] - grid_position(grid, axis, -0.5)) / grid->voxel[axis];
        if (!(position >= 0 && position < grid->size[axis]))
            return false;
        index[axis] = (uint32_t)position;
    }
    return true;
}

static double given_at(const check_input *input, const uint32_t index[3])
{
    const uint32_t *size = input->chosen->model.grid.size;
    return input->given_sensitivity[((size_t)index[2] * size[1] + index[1]) * size[0] + index[0]];
}

/* NULL for a voxel out of view, or so near the crystals that their pattern shows. */
static region *region_of(const check_input *input, const uint32_t index[3], region *regions)
{
    const skl_pet_grid *grid = &input->chosen->model.grid;
    double x = grid_position(grid, 0, index[0]), y = grid_position(grid, 1, index[1]);
    double radius = 0.8 * input->data->machine.inner_radius;
    if (given_at(input, index) == 0 || x * x + y * y > radius * radius)
        return NULL;
    size_t slab = index[2] * ALONG / grid->size[2], row = index[1] * ACROSS / grid->size[1];
    return &regions[slab * SLAB_REGIONS + row * ACROSS + index[0] * ACROSS / grid->size[0]];
}

static void add_pair(const check_input *input, const skl_pet_event *pair, region *regions)
{
    const skl_pet_grid *grid = &input->chosen->model.grid;
    box extent = box_of_grid(grid);
    segment line = segment_of(pair);
    double range[2];
    if (!box_clip(&extent, line.from, line.step, range))
        return;
    double spacing = (range[1] - range[0]) / POINTS;
    double transmission = exp(-attenuation_along(input->maps, pair));
    for (int k = 0; k < POINTS; k++) {
        double point[3];
        uint32_t index[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] = line.from[axis] + (range[0] + (k + 0.5) * spacing) * line.step[axis];
        region *part = find_voxel(grid, point, index) ? region_of(input, index, regions) : NULL;
        if (part) {
            part->unattenuated += spacing * line.length;
            part->attenuated += spacing * line.length * transmission;
            part->points++;
        }
    }
}

static void fill_regions(const evidence *found, region *regions)
{
    const check_input *input = &found->input;
    const uint32_t *size = input->chosen->model.grid.size;
    uint32_t index[3];
    for (index[2] = 0; index[2] < size[2]; index[2]++) {
        for (index[1] = 0; index[1] < size[1]; index[1]++) {
            for (index[0] = 0; index[0] < size[0]; index[0]++) {
                region *part = region_of(input, index, regions);
                if (part)
                    part->given += given_at(input, index);
            }
        }
    }
    for (uint64_t k = 0; k < DRAWS; k++) {
        skl_pet_event pair;
        if (draw_pair(found, k, &pair))
            add_pair(input, &pair, regions);
    }
}

/* The logarithm of the given image over the model, compared between the regions. */
typedef struct {
    int count; /* of regions with enough points */
    double mean;
    double across; /* its standard deviation within slabs */
    double along;  /* the range of the slabs' means */
} misfit;

static misfit compare(const region *regions, bool attenuated)
{
    misfit result = {0};
    double lowest = INFINITY, highest = -INFINITY;
    for (const region *slab = regions; slab < regions + REGIONS; slab += SLAB_REGIONS) {
        double sum = 0, squares = 0;
        int count = 0;
        for (const region *part = slab; part < slab + SLAB_REGIONS; part++) {
            if (part->points >= MIN_POINTS && part->attenuated > 0) {
                double ratio =
                    log(part->given / (attenuated ? part->attenuated : part->unattenuated));
                sum += ratio;
                squares += ratio * ratio;
                count++;
            }
        }
        if (count > 0) {
            lowest = fmin(lowest, sum / count);
            highest = fmax(highest, sum / count);
            result.across += squares - sum * sum / count;
            result.mean += sum;
            result.count += count;
        }
    }
    if (result.count > 0)
        result = (misfit){result.count, result.mean / result.count,
                          sqrt(fmax(0, result.across / result.count)), highest - lowest};
    return result;
}

/* With additive terms, the sensitivity and the factors must be on one scale. */
static void check_scale(const evidence *found, const misfit *fit)
{
    const check_input *input = &found->input;
    skl_pet_scanner pairs = scanner_pairs(&input->data->machine);
    double implied = exp(fit->mean) * DRAWS / (double)skl_pet_pair_count(&pairs), factor = 0;
    for (size_t k = 0; k < input->count; k++)
        factor += input->events[k].multiplicative / (double)input->count;
    if (has_additive_terms(input) && factor > 0 && fabs(log(implied / factor)) > log(20))
        warn("--sensitivity %s is the back projection of factors of about %.2g, but the events' "
             "are about %.2g, so the additive terms get the wrong weight; scale it or "
             "--multiplicative",
             input->given->sensitivity, implied, factor);
}

static void check_against_scanner(const evidence *found)
{
    const check_input *input = &found->input;
    const reader *file = &input->data->file;
    region regions[REGIONS] = {0};
    fill_regions(found, regions);
    misfit unattenuated = compare(regions, false), fit = compare(regions, true);
    if (fit.count < SLAB_REGIONS)
        return;
    if (fit.across > 0.15 && unattenuated.across < fit.across / 2) {
        warn("--sensitivity %s lacks the attenuation of --mu-map, so the image will not be "
             "corrected; compute it again with every --mu-map",
             input->given->sensitivity);
        return;
    }

    /* Attenuation that the model lacks shows across the slabs, and varies along the axis too. So
     * does a normalisation, which the sample lacks as well. */
    bool is_normalised = input->given->normalisation || input->given->solid_angle;
    bool has_factors = input->given->columns[TERM_MULTIPLICATIVE] || file->has_normalisation;
    double allowed = fit.across > 0.12 || is_normalised ? 6 : has_factors ? 2.5 : 1.6;
    if (fit.along > log(allowed))
        warn("--sensitivity %s is not this scan's: along z it differs %.2g-fold from what the "
             "scanner and the events' range give; compute it again with this --scanner, and with "
             "--max-axial-difference if the scan has such a limit",
             input->given->sensitivity, exp(fit.along));
    else if (!input->given->normalisation)
        check_scale(found, &fit);
}

/* The share of the object that lies within the grid, with a sensitivity of 0 all around it. */
static double share_without_sensitivity(const evidence *found)
{
    const preview *activity = &found->activity;
    double unseen = 0;
    for (const object_cell *part = activity->object;
         part < activity->object + activity->object_count; part++) {
        bool in_grid = false, seen = false;
        /* A 3 x 3 x 3 pattern of points, whose middle one is the cell's centre. */
        for (int neighbour = 0; neighbour < 27; neighbour++) {
            double point[3];
            uint32_t index[3];
            for (int axis = 0, rest = neighbour; axis < 3; axis++, rest /= 3)
                point[axis] = part->center[axis] + (rest % 3 - 1) * preview_blur(activity, axis);
            if (find_voxel(&found->input.chosen->model.grid, point, index)) {
                in_grid |= neighbour == 27 / 2;
                seen |= given_at(&found->input, index) > 0;
            }
        }
        unseen += in_grid && !seen ? part->share : 0;
    }
    return unseen;
}

static void check_sampling(const check_input *input)
{
    skl_pet_scanner pairs = scanner_pairs(&input->data->machine);
    uint64_t usual = skl_pet_least_sample(&pairs, &input->chosen->model.grid);
    if (input->chosen->sampled_pairs < usual / 1000)
        warn("--sensitivity-pairs %" PRIu64 " leaves the sensitivity, and so the image, noisy on "
             "this grid; the default is %" PRIu64,
             input->chosen->sampled_pairs, input->chosen->default_pairs);
}

void check_sensitivity(const evidence *found)
{
    const check_input *input = &found->input;
    if (input->given->computes_sensitivity)
        check_sampling(input);
    if (!input->given_sensitivity)
        return;
    double unseen = share_without_sensitivity(found);
    if (preview_is_sure_of(&found->activity, unseen))
        warn("--sensitivity %s is 0 where %.0f%% of the activity is; compute it again with this "
             "scanner and a --fov-radius that holds the object",
             input->given->sensitivity, 100 * unseen);
    else if (input->data->machine.kind != SCANNER_NONE)
        check_against_scanner(found);
}
