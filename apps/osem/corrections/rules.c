/* Which corrections go with which scans, and what the user is told of them. */
#include "corrections.h"

#include "osem/progress.h"

#include <math.h>

bool corrections_read(corrections *self, const settings *given, const scan *data)
{
    if (!given->normalisation || data->machine.kind == SCANNER_NONE)
        return true;
    return normalisation_read(given->normalisation, &data->machine, given->mu_maps.count == 0,
                              &self->file) &&
           settings_protect_input(given, self->file.data_path);
}

/* A computed sensitivity must know every factor that the events have. */
static bool check_factors(const normalisation *factors, const settings *given, const reader *file)
{
    const char *path = given->events;
    if (given->normalisation && file->layout.encoding == ENCODING_POINTS)
        return FAIL("--normalisation needs the events' crystals, and %s has only end points", path);
    if (given->solid_angle && (normalisation_is_measured(factors) || file->has_normalisation))
        return FAIL("--solid-angle is given, but the normalisation in %s holds it already",
                    file->has_normalisation ? path : given->normalisation);
    if (factors->holds_attenuation && file->has_attenuation != file->has_normalisation)
        return FAIL("%s has factors of attenuation and of normalisation, but %s has only one kind; "
                    "give --mu-map, which replaces the former's attenuation",
                    given->normalisation, path);
    if (given->computes_sensitivity && file->has_normalisation && !given->normalisation)
        return FAIL("%s has normalisation factors, which a computed sensitivity cannot know; give "
                    "--sensitivity or --normalisation",
                    path);
    if (given->computes_sensitivity && file->has_attenuation && given->mu_maps.count == 0 &&
        !factors->holds_attenuation)
        return FAIL("%s has attenuation factors, which a computed sensitivity cannot know; give "
                    "--mu-map or --sensitivity",
                    path);
    return true;
}

static bool check_scatter(const settings *given, const reader *file)
{
    if (file->has_tof)
        return FAIL("--estimate-scatter does not model time of flight, which %s has",
                    given->events);
    if (file->layout.scatter > 0)
        return FAIL("--estimate-scatter is given, but %s has its own scatter", given->events);
    if (file->has_attenuation || file->has_normalisation)
        return FAIL("--estimate-scatter needs the factors of all pairs, from --normalisation and "
                    "--mu-map, but the events of %s have their own",
                    given->events);
    return true;
}

bool corrections_check(const corrections *self, const settings *given, const scan *data)
{
    const char *needs_scanner = given->normalisation       ? "--normalisation"
                                : given->solid_angle       ? "--solid-angle"
                                : given->estimates_scatter ? "--estimate-scatter"
                                                           : NULL;
    if (needs_scanner && data->machine.kind == SCANNER_NONE)
        return FAIL("%s needs --scanner", needs_scanner);
    if (given->estimates_randoms && !data->file.has_delayed)
        return FAIL("--estimate-randoms needs delayed events, and the %s format of %s has none",
                    data->file.format->name, given->events);
    return check_factors(&self->file, given, &data->file) &&
           (!given->estimates_scatter || check_scatter(given, &data->file));
}

/* If the solid angle is left out, the ends of a uniform source on the z axis come out too high
 * beside its middle. This gives by how much, as a fraction.
 *
 * A pair of rings whose lines rise at the angle t records cos^4 t of what a model without the solid
 * angle expects. The middle of the scanner sees lines up to the steepest t. Its true sensitivity is
 * then sin t, but that model's is the integral of sec^3 up to t. The ends see only level lines, for
 * which both agree. */
static double bend_without_solid_angle(const scanner *machine)
{
    double low = INFINITY, high = -INFINITY, radius = 0;
    for (uint32_t row = 0; row < machine->crystal_count; row++) {
        const float *at = machine->crystals[row];
        low = fmin(low, at[2]);
        high = fmax(high, at[2]);
        radius += hypot((double)at[0], (double)at[1]) / machine->crystal_count;
    }
    double limit = machine->max_axial_difference;
    double slope = fmin(high - low, limit > 0 ? limit : INFINITY) / (2 * radius);
    double secant = hypot(1, slope);
    return slope > 0 ? (secant * slope + asinh(slope)) / 2 / (slope / secant) - 1 : 0;
}

void corrections_announce(const corrections *self, const settings *given, const scan *data)
{
    if (given->estimates_scatter && data->counts.delayed > 0 && !given->estimates_randoms &&
        !given->columns[TERM_ADDITIVE])
        warn("--estimate-scatter takes the randoms in %s for scatter; give --estimate-randoms too",
             given->events);
    if (!given->computes_sensitivity || given->solid_angle ||
        normalisation_is_measured(&self->file) || data->file.has_normalisation)
        return;
    double bend = bend_without_solid_angle(&data->machine);
    if (bend > 0.05)
        warn("in a scanner this long, steep lines record fewer events than the model expects, "
             "which bends the image by about %.0f%% along z; give %s--solid-angle",
             100 * bend, given->normalisation ? "" : "a measured --normalisation, or ");
}
