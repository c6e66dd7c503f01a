/* Whether the mu-maps can be the object's. Each map must lie where the events' lines pass, leave
 * the crystals in air, and have the values of tissue in 1/cm. Together they must cover the
 * activity. */
#include "evidence.h"

/* In 1/cm. Lung has 0.03, water 0.096, and the densest bone 0.17. */
static const double lightest_tissue = 0.025;
static const double densest_tissue = 0.17;

/* From mm to a map's voxel indices. `is_point` is 1 for a position, and 0 for a direction. */
static void to_indices(const mu_map *map, const double point[3], double is_point, double index[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double *row = map->to_indices[axis];
        index[axis] = row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3] * is_point;
    }
}

/* The value of the nearest voxel, or 0 outside the image. */
static double value_at(const volume *image, const double index[3])
{
    size_t voxel = 0;
    for (int axis = 2; axis >= 0; axis--) {
        if (!(index[axis] > -0.5 && index[axis] + 0.5 < image->size[axis]))
            return 0;
        voxel = voxel * image->size[axis] + (size_t)(index[axis] + 0.5);
    }
    return image->values[voxel];
}

static double value_at_point(const mu_map *map, const double point[3])
{
    double index[3];
    to_indices(map, point, 1, index);
    return value_at(&map->image, index);
}

/* From evenly spaced points, which is as precise as the checks need. */
static double line_integral(const mu_map *map, const segment *line)
{
    enum { POINTS = 48 };
    const uint32_t *size = map->image.size;
    const box voxels = {{-0.5, -0.5, -0.5}, {size[0] - 0.5, size[1] - 0.5, size[2] - 0.5}};
    double from[3], step[3], range[2], sum = 0;
    to_indices(map, line->from, 1, from);
    to_indices(map, line->step, 0, step);
    if (!box_clip(&voxels, from, step, range))
        return 0;
    double spacing = (range[1] - range[0]) / POINTS;
    for (int point = 0; point < POINTS; point++) {
        double t = range[0] + (point + 0.5) * spacing;
        sum += value_at(&map->image, (double[]){from[0] + t * step[0], from[1] + t * step[1],
                                                from[2] + t * step[2]});
    }
    return 0.1 * sum * spacing * line->length; /* the values are per cm, and lengths in mm */
}

double attenuation_along(const mu_map_list *maps, const skl_pet_event *event)
{
    segment line = segment_of(event);
    double sum = 0;
    for (int k = 0; k < maps->count; k++)
        sum += line_integral(&maps->at[k], &line);
    return sum;
}

/* ---- One map ---------------------------------------------------------------------------- */

typedef struct {
    double max;
    double typical; /* half of all attenuation is in voxels above this, so air counts little */
    box matter;     /* holds the voxels that are not air */
} map_summary;

static map_summary summarise(const volume *image)
{
    /* The typical value comes from a histogram of a sample of the voxels, weighted by their values.
     * Its bins are a sixteenth of an octave wide, down from the maximum. */
    enum { BINS = 512, BINS_PER_OCTAVE = 16, VOXELS_SEEN = 1 << 18 };
    map_summary summary = {.matter = box_empty()};
    uint64_t count = voxel_count(image->size), stride = count / VOXELS_SEEN | 1;
    for (uint64_t k = 0; k < count; k++)
        summary.max = image->values[k] > summary.max ? image->values[k] : summary.max;

    double sums[BINS] = {0}, total = 0;
    for (uint64_t k = 0; k < count; k += stride) {
        double value = image->values[k];
        if (value <= 0)
            continue;
        sums[(int)fmin(BINS - 1, BINS_PER_OCTAVE * log2(summary.max / value))] += value;
        total += value;
        uint64_t row = k / image->size[0], plane = row / image->size[1];
        double index[3] = {(double)(k % image->size[0]), (double)(row % image->size[1]),
                           (double)plane};
        float point[3];
        for (int axis = 0; axis < 3; axis++) {
            const double *affine = image->affine[axis];
            point[axis] = (float)(affine[0] * index[0] + affine[1] * index[1] +
                                  affine[2] * index[2] + affine[3]);
        }
        if (value > 0.02 * summary.max)
            box_include(&summary.matter, point);
    }
    int bin = 0;
    for (double above = sums[0]; above < total / 2 && bin < BINS - 1;)
        above += sums[++bin];
    summary.typical = summary.max * exp2(-(double)bin / BINS_PER_OCTAVE);
    return summary;
}

/* Whether the map is read in the patient's axes only because the run is in them. */
static bool assumes_patient_axes(const check_input *input, const mu_map *map)
{
    return input->chosen->axes != ORIENTATION_SCANNER && !map->image.names_axes;
}

/* Returns false if it warned of the map's place. */
static bool check_map(const evidence *found, const mu_map *map, map_summary *summary)
{
    enum { MAX_LINES = 2048 };
    const check_input *input = &found->input;
    if (assumes_patient_axes(input, map) && !input->given->has_axes)
        say("--mu-map %s is read in the patient's axes; if it was made in the scanner's, give "
            "--orientation scanner",
            map->path);
    *summary = summarise(&map->image);
    if (summary->max == 0) {
        warn("--mu-map %s is 0 everywhere, so it corrects nothing", map->path);
        return false;
    }

    size_t lines = input->count < MAX_LINES ? input->count : MAX_LINES, crossing = 0,
           ends_in_matter = 0;
    for (size_t k = 0; k < lines; k++) {
        segment line = segment_of(&input->events[k * input->count / lines]);
        found->scratch[crossing] = line_integral(map, &line);
        crossing += found->scratch[crossing] > 0;
        ends_in_matter += value_at_point(map, line.from) > summary->typical / 2;
    }
    /* Few lines need cross a coil beside the object, but many must cross the only map. */
    if ((double)crossing <= (input->maps->count > 1 ? 0 : 0.05) * (double)lines) {
        box ends = box_of_ends(input->events, input->count);
        warn("--mu-map %s is not where the events are, so it corrects next to nothing: its matter "
             "spans %s, and their ends %s; its affine must be in the %s, "
             "without the table's position",
             map->path, box_describe(&summary->matter).text, box_describe(&ends).text,
             assumes_patient_axes(input, map) ? "patient's axes about the scanner's centre"
                                              : "scanner's coordinates");
        return false;
    }
    if (lines >= MIN_EVENTS && 2 * ends_in_matter > lines) {
        warn("--mu-map %s has matter where the crystals are: it spans %s; check its voxel size, "
             "and that air is 0",
             map->path, box_describe(&summary->matter).text);
        return false;
    }

    /* A thin piece of metal is dense, and a bed may be light, but no whole object is either. */
    bool is_object = 2 * crossing > lines || input->maps->count == 1;
    if (summary->typical < (is_object ? lightest_tissue : lightest_tissue / 2))
        warn("--mu-map %s has values of about %.2g, as if its unit were 1/mm; it must be in 1/cm, "
             "where water has 0.096",
             map->path, summary->typical);
    else if (summary->typical > densest_tissue && quantile(found->scratch, crossing, 0.5) > 1.5)
        warn("--mu-map %s has values of about %.2g, like a mask, a density or a CT's; it must be "
             "in 1/cm at 511 keV, where water has 0.096",
             map->path, summary->typical);
    return true;
}

/* ---- All maps --------------------------------------------------------------------------- */

/* Whether any voxel within the preview's blur of a point is above the threshold. Where those are
 * many, it looks at an evenly spaced sample. */
static bool has_matter_near(const evidence *found, const mu_map *map, double threshold,
                            const double center[3])
{
    enum { MAX_SIDE = 16 };
    double middle[3], low[3], width[3];
    int side[3];
    to_indices(map, center, 1, middle);
    if (value_at(&map->image, middle) > threshold)
        return true;
    for (int axis = 0; axis < 3; axis++) {
        double reach = 0.5;
        for (int k = 0; k < 3; k++)
            reach += fabs(map->to_indices[axis][k]) * preview_blur(&found->activity, k);
        low[axis] = fmax(ceil(middle[axis] - reach), 0);
        width[axis] = fmin(floor(middle[axis] + reach), map->image.size[axis] - 1) - low[axis];
        if (!(width[axis] >= 0))
            return false;
        side[axis] = (int)fmin(MAX_SIDE, width[axis] + 1);
    }
    for (int sample = 0; sample < side[0] * side[1] * side[2]; sample++) {
        double index[3];
        for (int axis = 0, rest = sample; axis < 3; rest /= side[axis++])
            index[axis] = low[axis] + width[axis] * (rest % side[axis]) / fmax(side[axis] - 1, 1);
        if (value_at(&map->image, index) > threshold)
            return true;
    }
    return false;
}

/* A positron needs matter to stop in, so there is no activity in air. */
static void check_cover(const evidence *found, const map_summary *summaries)
{
    const mu_map_list *maps = found->input.maps;
    const preview *activity = &found->activity;
    double in_air = 0;
    for (size_t cell = 0; cell < activity->object_count; cell++) {
        bool covered = false;
        for (int k = 0; !covered && k < maps->count; k++)
            covered = has_matter_near(found, &maps->at[k], fmin(0.005, 0.05 * summaries[k].typical),
                                      activity->object[cell].center);
        in_air += covered ? 0 : activity->object[cell].share;
    }
    if (!preview_is_sure_of(activity, in_air))
        return;
    box matter = box_empty();
    for (int k = 0; k < maps->count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            matter.low[axis] = fmin(matter.low[axis], summaries[k].matter.low[axis]);
            matter.high[axis] = fmax(matter.high[axis], summaries[k].matter.high[axis]);
        }
    }
    warn("%.0f%% of the activity lies where --mu-map %s%s has only air: the object spans about %s, "
         "and the matter %s; check the map's place, orientation, voxel size and extent",
         100 * in_air, maps->at[0].path, maps->count > 1 ? ", with the others," : "",
         box_describe(&activity->extent).text, box_describe(&matter).text);
}

void check_mu_maps(const evidence *found)
{
    const check_input *input = &found->input;
    const settings *given = input->given;
    if (input->maps->count == 0)
        return;
    if (!given->computes_sensitivity && input->data->file.has_attenuation)
        warn("--mu-map has no effect, as the events and the sensitivity bring their attenuation");
    else if (!given->computes_sensitivity && !given->sensitivity)
        warn("--mu-map corrects through the sensitivity, so --sensitivity none leaves the image "
             "attenuated; give --scanner instead");

    map_summary summaries[COMMAND_LIST_CAPACITY];
    bool in_place = true;
    for (int k = 0; k < input->maps->count; k++)
        in_place &= check_map(found, &input->maps->at[k], &summaries[k]);
    if (in_place)
        check_cover(found, summaries);
}
