#include "plan.h"

#include "files/volume.h"
#include "progress.h"

#include <inttypes.h>
#include <math.h>

enum { EVENTS_PER_SUBSET = 500000, MAX_DEFAULT_SUBSETS = 20 };

/* A voxel that a subset's LORs cross this often on average is missed once in 22,000 subsets. */
static const double enough_crossings = 10;

static bool check_terms(const settings *given, const reader *file)
{
    const char *path = given->events;
    if (given->columns[TERM_TOF] && file->has_tof)
        return FAIL("--tof is given, but %s has its own time of flight", path);
    if (given->columns[TERM_ADDITIVE] && file->has_additive)
        return FAIL("--additive is given, but %s has its own randoms or scatter", path);
    if (given->columns[TERM_MULTIPLICATIVE] && (file->has_attenuation || file->has_normalisation))
        return FAIL("--multiplicative is given, but %s has its own factors", path);
    if ((given->tof_fwhm > 0 || given->flip_tof) && !given->columns[TERM_TOF] && !file->has_tof)
        return FAIL("%s needs --tof, as %s has no time of flight",
                    given->flip_tof ? "--tof-flip" : "--tof-fwhm", path);
    if (file->has_tof && given->tof_fwhm == 0 && file->tof_fwhm == 0)
        return FAIL("%s has time of flight but no resolution; give --tof-fwhm", path);
    return true;
}

/* Given only one of size and voxel, the grid covers as much as the scanner's own. A size past the
 * limit stays past it, for the library to refuse. */
static bool choose_grid(const settings *given, const skl_pet_grid *usual, skl_pet_grid *grid)
{
    bool has_size = given->size[0] > 0;
    bool has_voxel = given->voxel[0] > 0;
    if (usual->size[0] == 0 && !(has_size && has_voxel))
        return FAIL("--size and --voxel are needed, as no scanner suggests a grid");
    for (int axis = 0; axis < 3; axis++) {
        double extent = usual->size[axis] * usual->voxel[axis];
        double size = has_size    ? (double)given->size[axis]
                      : has_voxel ? fmax(1, round(extent / given->voxel[axis]))
                                  : usual->size[axis];
        grid->size[axis] = (uint32_t)fmin(size, UINT32_MAX);
        grid->voxel[axis] = has_voxel  ? given->voxel[axis]
                            : has_size ? extent / size
                                       : usual->voxel[axis];
        grid->center[axis] = given->has_center ? given->center[axis] : usual->center[axis];
    }
    return true;
}

/* The distance from the z axis to the grid's nearest side face, but no more than the bore's radius.
 * A grid that does not hold the z axis gets the bore's. */
static double default_fov_radius(const skl_pet_grid *grid, const scanner *machine)
{
    double to_face = INFINITY;
    for (int axis = 0; axis < 2; axis++)
        to_face =
            fmin(to_face, grid->size[axis] * grid->voxel[axis] / 2 - fabs(grid->center[axis]));
    return to_face > 0 ? fmin(to_face, machine->inner_radius) : machine->inner_radius;
}

static bool plan_sensitivity(plan *self, const settings *given, const scanner *machine)
{
    if (machine->kind == SCANNER_NONE)
        return FAIL("the sensitivity needs --scanner, --sensitivity FILE or --sensitivity none");
    if (given->fov_radius == 0)
        self->fov_radius = default_fov_radius(&self->model.grid, machine);
    return true;
}

/* A header decides only if it was given as the input. One that is merely found beside the scan does
 * not, so that its presence changes no image. */
static orientation choose_axes(const settings *given, const reader *file)
{
    if (given->has_axes)
        return (orientation)given->axes;
    return file->header_is_input ? file->position : ORIENTATION_SCANNER;
}

bool plan_make(plan *self, const settings *given, scan *data)
{
    const reader *file = &data->file;
    *self = (plan){
        .model.method = (skl_pet_method)given->projector,
        .model.tof_fwhm = MM_PER_PS * reader_timing_fwhm(file, given->tof_fwhm),
        .model.psf_fwhm = given->psf,
        .fov_radius = given->fov_radius,
        .scale = file->calibration > 0 ? file->calibration / file->duration : 1,
        .axes = choose_axes(given, file),
    };
    return reader_set_scanner(&data->file, &data->machine) && check_terms(given, file) &&
           choose_grid(given, &data->machine.grid, &self->model.grid) &&
           (!given->computes_sensitivity || plan_sensitivity(self, given, &data->machine));
}

void plan_choose_pairs(plan *self, const settings *given, const scanner *machine,
                       const skl_pet_model *model)
{
    if (!given->computes_sensitivity)
        return;
    skl_pet_scanner pairs = scanner_pairs(machine);
    self->pair_count = skl_pet_pair_count(&pairs);
    self->default_pairs = skl_pet_default_sample(model, &pairs);
    uint64_t wanted = given->sensitivity_pairs > 0 ? given->sensitivity_pairs : self->default_pairs;
    self->sampled_pairs = wanted < self->pair_count ? wanted : self->pair_count;
}

uint32_t plan_subsets(const settings *given, uint64_t events)
{
    uint64_t usual = events / EVENTS_PER_SUBSET;
    if (usual < 1)
        usual = 1;
    if (usual > MAX_DEFAULT_SUBSETS)
        usual = MAX_DEFAULT_SUBSETS;
    uint64_t wanted = given->subsets > 0 ? given->subsets : usual;
    return (uint32_t)(wanted < events ? wanted : events);
}

static void warn_if_sparse(const plan *self, const settings *given, const scan *data)
{
    double per_subset = INFINITY;
    for (const scan_part *part = data->parts; part < data->parts + data->part_count; part++) {
        uint32_t subsets = plan_subsets(given, part->prompts);
        if (subsets > 1)
            per_subset = fmin(per_subset, (double)part->prompts / subsets);
    }
    const uint32_t *size = self->model.grid.size;
    if (per_subset * fmax(size[0], size[1]) / (double)voxel_count(size) < enough_crossings)
        warn("subsets of %.0f events are sparse on this grid, and a voxel that one subset misses "
             "stays 0; use fewer --subsets or larger voxels",
             per_subset);
}

static void announce_axes(orientation axes, const settings *given, const reader *file)
{
    bool has_position = file->position != ORIENTATION_SCANNER;
    if (axes == ORIENTATION_SCANNER) {
        if (given->has_axes)
            say("axes:        the scanner's");
        else
            say("axes:        the scanner's; for the patient's, give --orientation %s%s",
                has_position ? orientation_name(file->position) : "HFS",
                has_position ? ", as the header says" : " or another position");
        return;
    }
    say("axes:        the patient's, for %s: the scanner's x is %s, y %s and z %s",
        orientation_name(axes), orientation_side(orientation_direction(axes, 0)),
        orientation_side(orientation_direction(axes, 1)),
        orientation_side(orientation_direction(axes, 2)));
    if (has_position && axes != file->position)
        warn("--orientation %s is followed, but %s says that the patient lay %s",
             orientation_name(axes), file->header_path, orientation_name(file->position));
}

void plan_announce(const plan *self, const settings *given, const scan *data)
{
    const event_counts *counts = &data->counts;
    const skl_pet_grid *grid = &self->model.grid;
    say("events:      %" PRIu64 " used of %" PRIu64 " prompts and %" PRIu64 " delayed (%s)",
        counts->used, counts->prompts, counts->delayed, data->file.format->name);
    say("grid:        %" PRIu32 "x%" PRIu32 "x%" PRIu32 " voxels of %g,%g,%g mm around %g,%g,%g",
        grid->size[0], grid->size[1], grid->size[2], grid->voxel[0], grid->voxel[1], grid->voxel[2],
        grid->center[0], grid->center[1], grid->center[2]);
    announce_axes(self->axes, given, &data->file);
    if (given->computes_sensitivity)
        say("sensitivity: %" PRIu64 " of %" PRIu64 " pairs, within a radius of %g mm",
            self->sampled_pairs, self->pair_count, self->fov_radius);
    say("updates:     %" PRIu64 " iteration%s of %s%" PRIu32 " subset%s", given->iterations,
        plural(given->iterations), data->part_count > 1 && self->subsets > 1 ? "up to " : "",
        self->subsets, plural(self->subsets));

    warn_if_sparse(self, given, data);
}
