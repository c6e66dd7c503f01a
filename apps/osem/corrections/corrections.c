#include "corrections.h"

#include "common/job.h"
#include "osem/progress.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

static bool set_normalisation(corrections *self, const settings *given, const scanner *machine)
{
    const normalisation *file = &self->file;
    skl_pet_scanner pairs = scanner_pairs(machine);
    skl_pet_normalisation factors = {
        .efficiencies = file->kind == NORMALISATION_EFFICIENCIES ? file->values : NULL,
        .mmr = file->kind == NORMALISATION_MMR ? file->values : NULL,
        .pair_factors = file->kind == NORMALISATION_CASTOR ? file->values : NULL,
        .solid_angle = given->solid_angle,
        .normals = (const float(*)[3])machine->normals};
    if (skl_pet_model_set_normalisation(self->model, &pairs, &factors) != SKL_OK)
        return FAIL("%s: %s", given->normalisation ? given->normalisation : "--solid-angle",
                    skl_error_message());
    self->digest = XXH3_64bits(file->values, file->count * sizeof *file->values);
    if (given->solid_angle && machine->normals)
        self->digest = XXH3_64bits_withSeed(
            machine->normals, machine->crystal_count * sizeof *machine->normals, self->digest);
    normalisation_free(&self->file);
    return true;
}

/* An mMR's outermost radial bin is recorded on one side of each view alone. Like STIR, the fit
 * leaves those pairs out of a crystal's partners. */
static skl_pet_scanner partners_of(const scanner *machine)
{
    skl_pet_scanner pairs = scanner_pairs(machine);
    if (machine->kind == SCANNER_MMR)
        pairs.min_angle =
            fmax(pairs.min_angle, (MMR_VIEWS - MMR_BINS / 2.0 + 0.5) * M_PI / MMR_VIEWS);
    return pairs;
}

bool corrections_open(corrections *self, const settings *given, const scan *data,
                      skl_pet_model *model)
{
    bool has_factors = given->normalisation || given->solid_angle;
    skl_pet_scanner partners = partners_of(&data->machine);
    self->model = model;
    self->normalises_events = has_factors && !data->file.has_normalisation;
    return (!has_factors || set_normalisation(self, given, &data->machine)) &&
           (!given->estimates_randoms ||
            skelter_ok(skl_pet_randoms_create(model, &partners, &self->randoms)));
}

void corrections_close(corrections *self)
{
    normalisation_free(&self->file);
    (void)skl_pet_randoms_destroy(self->randoms);
    (void)skl_pet_scatter_destroy(self->scatter);
}

/* ---- Randoms ---------------------------------------------------------------------------- */

bool corrections_count_delayed(void *self, const decoded_events *chunk)
{
    return skelter_ok(skl_pet_randoms_count(((corrections *)self)->randoms, chunk->crystals));
}

/* Randoms fill the coincidence window, so the prompts' times show its width. */
static bool find_tof_window(corrections *self, const skl_pet_event *sample, size_t count)
{
    double farthest = 0;
    for (size_t k = 0; k < count; k++)
        farthest = fmax(farthest, fabsf(sample[k].tof));
    if (!all_ok(mpi_ok(MPI_Bcast(&farthest, 1, MPI_DOUBLE, 0, job_ranks()))))
        return false;
    self->tof_window = 2 * farthest;
    say("randoms:     spread over a coincidence window of %.4g mm, as the prompts show",
        self->tof_window);
    return farthest > 0 || FAIL("--estimate-randoms needs the coincidence window, but every time "
                                "of flight is 0");
}

static bool fit_singles(corrections *self, const settings *given, const scan *data)
{
    uint32_t crystals = data->machine.crystal_count;
    if (data->counts.delayed == 0)
        return FAIL("--estimate-randoms needs delayed events, and %s has none", given->events);
    float *singles = allocate(crystals, sizeof *singles, "the crystals' singles");
    bool ok = all_ok(singles != NULL) && skelter_ok(skl_pet_randoms_fit(self->randoms, singles));
    uint32_t silent = 0;
    for (uint32_t row = 0; ok && row < crystals; row++)
        silent += singles[row] == 0;
    free(singles);

    /* A Poisson count with a mean of m is 0 with a chance of exp(-m), and its noise is 1 / sqrt(m).
     */
    double fan = 2 * (double)data->counts.delayed / fmax(crystals - silent, 1);
    if (ok && fan < 10)
        warn("--estimate-randoms has only %.2g delayed events for each crystal, so the estimate "
             "is noisy, and 0 on some pairs",
             fan);
    return ok;
}

bool corrections_fit_scan(corrections *self, const settings *given, const scan *data,
                          const skl_pet_event *sample, size_t sample_count)
{
    double start = MPI_Wtime();
    self->tof_window = 1;
    bool has_tof = given->columns[TERM_TOF] || data->file.has_tof;
    bool ok = !self->randoms || (fit_singles(self, given, data) &&
                                 (!has_tof || find_tof_window(self, sample, sample_count)));
    self->seconds += MPI_Wtime() - start;
    return ok;
}

static bool add_factors_and_randoms(const corrections *self, const decoded_events *chunk)
{
    return (!self->normalises_events ||
            skelter_ok(skl_pet_normalise(self->model, chunk->crystals, chunk->events))) &&
           (!self->randoms || skelter_ok(skl_pet_randoms_add(self->randoms, self->randoms_share,
                                                             chunk->crystals, chunk->events)));
}

/* ---- Scatter ---------------------------------------------------------------------------- */

static bool sample_for_scatter(void *state, const decoded_events *chunk)
{
    const corrections *self = state;
    return add_factors_and_randoms(self, chunk) &&
           skelter_ok(skl_pet_scatter_sample(self->scatter, chunk->events));
}

static bool create_scatter(corrections *self, const settings *given, const scanner *machine)
{
    skl_pet_scanner pairs = scanner_pairs(machine);
    skl_pet_energy energy = {given->energy_window[0], given->energy_window[1],
                             given->energy_resolution};
    return skl_pet_scatter_create(self->model, &pairs, &energy, &self->scatter) == SKL_OK ||
           FAIL("--estimate-scatter: %s", skl_error_message());
}

/* Real scans need 1 to 2 times single scatter, for multiple scatter and activity past the ends. */
static void report_scatter(const skl_pet_scatter_outcome *found, uint64_t prompts)
{
    say("scatter:     %.1f%% of the prompts, %.2f times single scatter",
        100 * found->events / (double)prompts, found->scale);
    if (found->tail_events < 100)
        warn("--estimate-scatter found only %.0f scattered prompts on lines that miss the mu-map, "
             "so its scale is little more than a guess",
             found->tail_events);
    else if (found->scale < 0.4 || found->scale > 3)
        warn("--estimate-scatter needs %.2g times single scatter to fit the lines that miss the "
             "mu-map; check that --mu-map covers the activity, the randoms, and --energy-window",
             found->scale);
}

static bool fit_scatter(corrections *self, const settings *given, scan *data, double *scattered)
{
    const scan_part *part = &data->parts[data->chosen_part];
    skl_pet_randoms *randoms = given->columns[TERM_ADDITIVE] ? NULL : self->randoms;
    skl_pet_scatter_outcome found;
    if (!(self->scatter || create_scatter(self, given, &data->machine)) ||
        !skelter_ok(skl_pet_scatter_start(self->scatter, part->prompts)) ||
        !scan_replay(data, sample_for_scatter, self) ||
        !skelter_ok(skl_pet_scatter_fit(self->scatter, randoms, self->randoms_share, &found)))
        return false;
    report_scatter(&found, part->prompts);
    *scattered = found.events;
    return true;
}

bool corrections_fit_frame(corrections *self, const settings *given, scan *data, double *scattered)
{
    const scan_part *part = &data->parts[data->chosen_part];
    double start = MPI_Wtime();
    if (self->randoms)
        self->randoms_share =
            (double)part->delayed / (double)data->counts.delayed / self->tof_window;
    bool ok = !given->estimates_scatter || fit_scatter(self, given, data, scattered);
    self->seconds += MPI_Wtime() - start;
    return ok;
}

bool corrections_apply(const corrections *self, const decoded_events *chunk)
{
    return add_factors_and_randoms(self, chunk) &&
           (!self->scatter || skelter_ok(skl_pet_scatter_add(self->scatter, chunk->events)));
}
