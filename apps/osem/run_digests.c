#include "run_digests.h"

#include "progress.h"

#include <xxhash.h>

static void hash_into(uint64_t *digest, const void *data, uint64_t count, size_t size)
{
    *digest = XXH3_64bits_withSeed(data, data ? count * size : 0, *digest);
}

/* How a release reads a command, as far as earlier releases got it wrong. */
typedef struct {
    int first_mu_map;
    double max_axial_difference, tof_fwhm;
    bool ignores_axes; /* of the mu-maps */
} command_reading;

static command_reading read_correctly(const run *self)
{
    return (command_reading){0, self->data.machine.max_axial_difference,
                             self->chosen.model.tof_fwhm, false};
}

/* The first release kept the last mu-map alone, read no mMR header, and took no account of TOF
 * bins. The next one took a header as its input, but read the mu-maps in the scanner's axes even
 * so. */
static command_reading read_as_earlier_release(const run *self)
{
    const settings *given = &self->given;
    const reader *file = &self->data.file;
    command_reading reading = read_correctly(self);
    if (file->header_is_input) {
        reading.ignores_axes = !given->has_axes;
        return reading;
    }
    if (self->mu_maps.count > 1)
        reading.first_mu_map = self->mu_maps.count - 1;
    if (file->format == &mmr_format && given->computes_sensitivity &&
        !given->has_max_axial_difference)
        reading.max_axial_difference = 0;
    if (file->has_tof && file->tof_bin > 0)
        reading.tof_fwhm = MM_PER_PS * (given->tof_fwhm > 0 ? given->tof_fwhm : file->tof_fwhm);
    return reading;
}

/* Contents count, not names: a run may resume on another machine, from copies of its files. */
static uint64_t digest_input(const run *self, const command_reading *reading)
{
    const scanner *machine = &self->data.machine;
    uint64_t digest = self->data.digest;
    if (self->given.computes_sensitivity) {
        const double limits[] = {reading->max_axial_difference, machine->min_angle,
                                 machine->ring_size};
        hash_into(&digest, limits, 1, sizeof limits);
        hash_into(&digest, machine->crystals, machine->crystal_count, sizeof *machine->crystals);
        hash_into(&digest, machine->azimuths, machine->crystal_count, sizeof *machine->azimuths);
        if (machine->kind == SCANNER_YRT)
            hash_into(&digest, machine->ring_pairs, machine->ring_pair_count,
                      sizeof *machine->ring_pairs);
    }
    if (self->given.sensitivity)
        hash_into(&digest, self->state.sensitivity, self->state.voxels, sizeof(float));

    /* A run without a map hashes the zeroed first entry of the list, as a map of no voxels. */
    for (int k = reading->first_mu_map; k == 0 || k < self->mu_maps.count; k++) {
        const volume *map = &self->mu_maps.at[k].image;
        hash_into(&digest, map->size, 1, sizeof map->size);
        hash_into(&digest, reading->ignores_axes ? self->mu_maps.at[k].file_affine : map->affine, 1,
                  sizeof map->affine);
        hash_into(&digest, map->values, voxel_count(map->size), sizeof(float));
    }
    if (self->initial)
        hash_into(&digest, self->initial, self->state.voxels, sizeof(float));
    if (!settings_want_corrections(&self->given))
        return digest;
    hash_into(&digest, &self->corrected.digest, 1, sizeof digest);
    hash_into(&digest, &self->data.delayed_digest, 1, sizeof digest);
    hash_into(&digest, machine->crystals, machine->crystal_count, sizeof *machine->crystals);
    return digest;
}

static void hash_corrections(const run *self, uint64_t *digest)
{
    const settings *given = &self->given;
    const scanner *machine = &self->data.machine;
    const double numbers[] = {
        given->solid_angle,      given->estimates_randoms,      given->estimates_scatter,
        given->energy_window[0], given->energy_window[1],       given->energy_resolution,
        given->frame_count,      machine->max_axial_difference, machine->min_angle};
    hash_into(digest, numbers, 1, sizeof numbers);
    for (const frame *each = self->frames.at; each < self->frames.at + self->frames.count; each++) {
        /* The scale is rounded, as its last bits may depend on the maths library. */
        const double of_frame[] = {each->start, each->duration, (float)each->scale,
                                   (double)each->part->prompts, (double)each->part->delayed};
        hash_into(digest, of_frame, 1, sizeof of_frame);
    }
}

/* Both digests are part of the format: later releases must come to the same ones. So a later
 * option enters only when it is not at its default. */
static uint64_t digest_options(const run *self, const command_reading *reading, uint64_t pairs)
{
    const plan *chosen = &self->chosen;
    const skl_pet_settings *model = &chosen->model;
    const double numbers[] = {
        model->method,      reading->tof_fwhm,       model->psf_fwhm,
        chosen->fov_radius, chosen->subsets,         (double)chosen->steps,
        chosen->scale,      self->given.post_filter, (double)pairs,
    };
    uint64_t digest = 0;
    hash_into(&digest, numbers, 1, sizeof numbers);
    hash_into(&digest, model->grid.size, 1, sizeof model->grid.size);
    hash_into(&digest, model->grid.voxel, 1, sizeof model->grid.voxel);
    hash_into(&digest, model->grid.center, 1, sizeof model->grid.center);
    if (self->given.initial != INITIAL_ONE)
        hash_into(&digest, &self->given.initial, 1, sizeof self->given.initial);
    if (settings_want_corrections(&self->given))
        hash_corrections(self, &digest);
    return digest;
}

void list_pair_choices(const run *self, uint64_t pairs[PAIR_CHOICES])
{
    const plan *chosen = &self->chosen;
    pairs[0] = pairs[1] = pairs[2] = chosen->sampled_pairs;
    if (self->given.computes_sensitivity && self->given.sensitivity_pairs == 0) {
        skl_pet_scanner machine = scanner_pairs(&self->data.machine);
        pairs[1] = skl_pet_least_sample(&machine, &chosen->model.grid);
        pairs[2] = chosen->pair_count;
    }
}

void list_digests(const run *self, const uint64_t pairs[PAIR_CHOICES],
                  checkpoint_digests all[DIGEST_COUNT])
{
    const command_reading readings[] = {
        [RIGHT] = read_correctly(self), [MISREAD] = read_as_earlier_release(self)};
    const uint64_t inputs[] = {[RIGHT] = digest_input(self, &readings[RIGHT]),
                               [MISREAD] = digest_input(self, &readings[MISREAD])};
    for (size_t choice = 0; choice < PAIR_CHOICES; choice++) {
        checkpoint_digests *digests = all + choice * CHECKPOINT_KINDS;
        for (int kind = RIGHT; kind <= MISREAD; kind++)
            digests[kind] = (checkpoint_digests){
                inputs[kind], digest_options(self, &readings[kind], pairs[choice])};
        digests[CORRECTED] = digests[RIGHT];
        hash_into(&digests[CORRECTED].options, &digests[MISREAD], 1, sizeof *digests);
    }
}

void warn_of_wrong_updates(const run *self)
{
    command_reading right = read_correctly(self), wrong = read_as_earlier_release(self);
    const char *causes[3] = {"", "", ""};
    int count = 0;
    if (wrong.first_mu_map != right.first_mu_map)
        causes[count++] = "all but the last --mu-map";
    if (wrong.max_axial_difference != right.max_axial_difference)
        causes[count++] = "the header's maximum ring difference";
    if (wrong.tof_fwhm != right.tof_fwhm)
        causes[count++] = "the bins of the time of flight";
    if (wrong.ignores_axes)
        causes[count++] = "the patient's axes in --mu-map (--orientation scanner keeps to that)";
    warn("the first updates in --checkpoint %s ignored %s%s%s, as an earlier release did; the "
         "remaining ones do not, but the image is not that of an unbroken run; for that, run the "
         "command again without this checkpoint",
         self->given.checkpoint, causes[0], count > 1 ? " and " : "", causes[1]);
}
