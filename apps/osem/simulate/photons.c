#include "photons.h"

#include "random.h"

#include "common/failure.h"

#include <stdlib.h>
#include <xxhash.h>

enum { BLOCK_SIDE = 8 }; /* crystals */

typedef struct {
    double place[3], direction[3], energy;
} photon;

/* Water's attenuation in 1/cm, from NIST's tables. All of it is taken to be Compton scatter, which
 * is right to 0.3% at 511 keV and to 1.2% at 200. */
static const struct {
    double energy, mu;
} water[] = {
    {PHOTON_LOWEST_KEV, 0.1707}, {150, 0.1505}, {200, 0.1370}, {300, 0.1186}, {400, 0.1061},
    {PHOTON_KEV, PHANTOM_MU},
};

/* Between the table's rows, mu is a power of the energy. */
static void tabulate_free_paths(double free_path[PHOTON_KEV + 1])
{
    size_t row = 0;
    for (int energy = PHOTON_LOWEST_KEV; energy <= PHOTON_KEV; energy++) {
        row += energy > water[row + 1].energy;
        double power =
            log(water[row + 1].mu / water[row].mu) / log(water[row + 1].energy / water[row].energy);
        free_path[energy] = 10 / (water[row].mu * pow(energy / water[row].energy, power));
    }
}

static double fixed_uniform(uint64_t index, uint64_t series)
{
    uint64_t state = XXH3_64bits_withSeed(&index, sizeof index, series);
    return draw_uniform(&state);
}

/* A block's gain, from 0.6 to 1, times the crystal's own, from 0.8 to 1. */
static float uneven_efficiency(const phantom *object, uint32_t crystal)
{
    uint32_t block = crystal / object->ring_size / BLOCK_SIDE * object->ring_size +
                     crystal % object->ring_size / BLOCK_SIDE;
    return (float)((1 - 0.4 * fixed_uniform(block, 1)) * (1 - 0.2 * fixed_uniform(crystal, 2)));
}

bool photons_open(photon_tracker *self, const phantom *object, const photon_physics *physics,
                  uint64_t seed)
{
    uint32_t count = phantom_crystal_count(object);
    *self = (photon_tracker){
        .physics = *physics,
        .decays = source_of(object),
        .efficiencies = allocate(count, sizeof *self->efficiencies, "the crystals"),
        .noise = physics->energy_resolution * sqrt(PHOTON_KEV / (8 * M_LN2)),
        .state = XXH3_64bits(&seed, sizeof seed),
    };
    if (!self->efficiencies)
        return false;
    for (uint32_t crystal = 0; crystal < count; crystal++)
        self->efficiencies[crystal] = physics->uneven ? uneven_efficiency(object, crystal) : 1;
    tabulate_free_paths(self->free_path);

    /* Fewer than one photon in three million is measured five deviations too high. */
    double low = physics->energy_window[0];
    self->lowest_energy = fmax(PHOTON_LOWEST_KEV, low - 5 * self->noise * sqrt(low));
    return true;
}

void photons_close(photon_tracker *self)
{
    free(self->efficiencies);
    self->efficiencies = NULL;
}

/* How far a photon inside a cylinder about the z axis is from its side, along its way. */
static double distance_to_side(const photon *self, double radius)
{
    const double *at = self->place;
    const double *way = self->direction;
    double across = way[0] * way[0] + way[1] * way[1];
    double outwards = at[0] * way[0] + at[1] * way[1];
    double room = fmax(0, radius * radius - at[0] * at[0] - at[1] * at[1]);
    return across > 0 ? (sqrt(outwards * outwards + across * room) - outwards) / across : HUGE_VAL;
}

static void advance(photon *self, double distance, photon_hit *hit)
{
    for (int axis = 0; axis < 3; axis++)
        self->place[axis] += distance * self->direction[axis];
    hit->flight += distance;
}

/* Kahn's rejection method for Compton scatter, which never evaluates a cross section. Returns the
 * photon's energy before over that after, and sets the cosine of the angle. `energy` is in electron
 * masses. */
static double draw_compton(uint64_t *state, double energy, double *cosine)
{
    for (;;) {
        bool first_branch = draw_uniform(state) * (9 + 2 * energy) < 1 + 2 * energy;
        double ratio = 1 + 2 * energy * draw_uniform(state);
        if (!first_branch)
            ratio = (1 + 2 * energy) / ratio;
        *cosine = 1 - (ratio - 1) / energy;
        double chance =
            first_branch ? 4 * (ratio - 1) / (ratio * ratio) : (*cosine * *cosine + 1 / ratio) / 2;
        if (draw_uniform(state) < chance)
            return ratio;
    }
}

/* The part of a random direction that lies across the photon's way points evenly all round it. */
static void deflect(photon *self, uint64_t *state, double cosine)
{
    double other[3];
    double along = 1;
    while (fabs(along) > 0.999) {
        draw_direction(state, other);
        along = other[0] * self->direction[0] + other[1] * self->direction[1] +
                other[2] * self->direction[2];
    }
    double sideways = sqrt(fmax(0, 1 - cosine * cosine) / (1 - along * along));
    for (int axis = 0; axis < 3; axis++)
        self->direction[axis] = cosine * self->direction[axis] +
                                sideways * (other[axis] - along * self->direction[axis]);
}

/* Moves the photon to where it last scatters; false if it is lost in the water. The phantom is
 * convex, so a free path that ends outside it is an escape. */
static bool cross_water(photon_tracker *self, photon *flying, photon_hit *hit)
{
    for (;;) {
        double step = self->free_path[(int)(flying->energy + 0.5)] * draw_exponential(&self->state);
        double end[3];
        for (int axis = 0; axis < 3; axis++)
            end[axis] = flying->place[axis] + step * flying->direction[axis];
        if (!phantom_contains(self->decays.object, end))
            return true;
        if (!self->physics.scatter)
            return false;
        double cosine = 1;
        flying->energy /= draw_compton(&self->state, flying->energy / PHOTON_KEV, &cosine);
        if (flying->energy < self->lowest_energy)
            return false;
        advance(flying, step, hit);
        deflect(flying, &self->state, cosine);
        hit->scatterings++;
    }
}

/* Moves the photon to the ring; false if it leaves by an open end. */
static bool reach_ring(photon_tracker *self, photon *flying, photon_hit *hit)
{
    const phantom *object = self->decays.object;
    *hit = (photon_hit){0};
    if (self->physics.water && !cross_water(self, flying, hit))
        return false;
    advance(flying, distance_to_side(flying, object->ring_radius), hit);
    return fabs(flying->place[2]) < object->ring_length / 2;
}

static bool is_detected(photon_tracker *self, const photon *arrived, photon_hit *hit)
{
    double energy =
        arrived->energy + self->noise * sqrt(arrived->energy) * draw_normal(&self->state);
    if (energy < self->physics.energy_window[0] || energy > self->physics.energy_window[1])
        return false;
    hit->crystal = phantom_crystal_at(self->decays.object, arrived->place);
    return draw_uniform(&self->state) < self->efficiencies[hit->crystal];
}

static photon draw_photon(photon_tracker *self)
{
    photon born = {.energy = PHOTON_KEV};
    source_draw(&self->decays, &self->state, born.place);
    draw_direction(&self->state, born.direction);
    return born;
}

static bool is_active(photon_tracker *self, const double place[3])
{
    return draw_uniform(&self->state) < phantom_activity(self->decays.object, place);
}

/* Every test must pass, so they may come in any order: those that most often fail are first. */
uint64_t photons_draw_pair(photon_tracker *self, uint64_t max_decays, photon_hit hits[2])
{
    for (uint64_t decays = 1; decays <= max_decays; decays++) {
        const photon born = draw_photon(self);
        photon one = born;
        if (!reach_ring(self, &one, &hits[0]))
            continue;
        photon other = born;
        for (int axis = 0; axis < 3; axis++)
            other.direction[axis] = -born.direction[axis];
        if (reach_ring(self, &other, &hits[1]) && is_detected(self, &one, &hits[0]) &&
            is_detected(self, &other, &hits[1]) && hits[0].crystal != hits[1].crystal &&
            is_active(self, born.place))
            return decays;
    }
    return 0;
}

photon_hit photons_draw_single(photon_tracker *self)
{
    for (;;) {
        const photon born = draw_photon(self);
        photon flying = born;
        photon_hit hit;
        if (reach_ring(self, &flying, &hit) && is_detected(self, &flying, &hit) &&
            is_active(self, born.place))
            return hit;
    }
}
