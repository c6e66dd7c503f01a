/* skelter-simulate: events of a known phantom, and what is needed to reconstruct and judge them. */
#include "coincidences.h"

#include "common/command_line.h"
#include "common/job.h"
#include "osem/events/reader.h"
#include "osem/files/volume.h"

#include <stdlib.h>

#define PROGRAM "skelter-simulate"

enum {
    EVENTS,
    TOF,
    ADDITIVE,
    KINDS,
    EFFICIENCIES,
    SCANNER,
    CRYSTAL_MAP,
    TRUTH,
    MU_MAP,
    FILE_COUNT
};
enum { BATCH = 1 << 19 };

typedef struct {
    emission scan;
    bool photons;
    photon_physics physics;
    timing clock;
    skl_pet_grid grid;
    const char *paths[FILE_COUNT];
} simulation;

static const char epilogue[] =
    "Phantoms:\n"
    "  spheres    five hot (4:1) and three cold spheres in a cylinder of radius 90 and\n"
    "             length 96, within a ring of radius 200 and length 128\n"
    "  cylinder   the same without the spheres\n"
    "  reference  a cylinder of radius 120 and length 500, within a ring of radius 400\n"
    "             and length 560\n"
    "  insert     a cold sphere of radius 40 in a cylinder of radius 110 and length 200,\n"
    "             within a coarse ring of radius 200 and length 240\n"
    "  long       the same with a cylinder of length 440, which reaches past the ring\n\n"
    "Example:\n"
    "  " PROGRAM " --photons -o scan.safir --save-crystal-map ring.txt \\\n"
    "      --mu-map mu.nii --scatter --randoms 0.2\n"
    "  skelter-osem scan.safir --scanner ring.txt --solid-angle --mu-map mu.nii \\\n"
    "      --estimate-scatter --estimate-randoms --size 64x64x32 --voxel 4 -o image.nii";

static bool check_photons(const simulation *self, bool options_given)
{
    const char *const *paths = self->paths;
    if (!self->photons)
        return !options_given || FAIL("the options under \"Photons\" in --help need --photons");
    if (paths[ADDITIVE])
        return FAIL("--photons has no formula for --additive; write a .safir file, and reconstruct "
                    "it with --estimate-randoms");
    if (self->physics.scatter && !paths[MU_MAP])
        return FAIL("--scatter needs the water of --mu-map");
    const double *energies = self->physics.energy_window;
    return (energies[0] < PHOTON_KEV && PHOTON_KEV < energies[1]) ||
           FAIL("--energy-window %g:%g does not hold 511 keV", energies[0], energies[1]);
}

static bool check_combinations(const simulation *self, double tof_fwhm)
{
    const char *const *paths = self->paths;
    if ((paths[TOF] != NULL) != (tof_fwhm > 0))
        return FAIL("--tof and --tof-fwhm need each other");
    for (int which = 0; which < FILE_COUNT; which++) {
        if (paths[which] && which >= TRUTH && !volume_has_nifti_name(paths[which]))
            return FAIL("%s: an image's name must end in .nii or .nii.gz", paths[which]);
        for (int other = 0; paths[which] && other < which; other++)
            if (paths[other] && output_same_file(paths[which], paths[other]))
                return FAIL("%s is named for two outputs", paths[which]);
    }
    return voxel_count(self->grid.size) <= SKL_PET_MAX_VOXELS ||
           FAIL("--size has more than %d voxels", SKL_PET_MAX_VOXELS);
}

static simulation parse(int argc, char **argv)
{
    simulation self = {
        .scan = {.seed = 1, .count = 1000000},
        .physics = {.energy_window = {430, 610}, .energy_resolution = 0.145},
        .clock = {.duration = 60, .branching = 1},
    };
    bool photon_option = false;
    int name = PHANTOM_SPHERES;
    uint64_t size[3] = {0};
    double voxel[3] = {0};
    double tof_fwhm = 0;
    /* clang-format off */
    const command_option options[] = {
        {.help = "Scan"},
        {"-o", "FILE", "the events' end points (.npy, N x 6); with --photons, a name that ends in "
         ".safir gets list mode with times and delayed events", .text = &self.paths[EVENTS],
         .required = true},
        {"--phantom", PHANTOM_NAMES, "see below (default spheres)", .choice = &name},
        {"--events", "N", "how many prompts (default 1000000)", .integer = &self.scan.count,
         .min = 1, .max = 1e11},
        {"--seed", "N", "of the random numbers (default 1)", .integer = &self.scan.seed},
        {"--save-scanner", "FILE", "the ring's crystals (.npy, M x 3)",
         .text = &self.paths[SCANNER]},
        {"--save-crystal-map", "FILE", "the same as text, for a .safir file",
         .text = &self.paths[CRYSTAL_MAP]},

        {.help = "Physics"},
        {"--mu-map", "FILE", "fill the phantom with water, and write its attenuation (NIfTI)",
         .text = &self.paths[MU_MAP]},
        {"--randoms", "SHARE", "the share of the prompts that are randoms (default 0)",
         .real = &self.scan.random_share, .max = 0.99},
        {"--additive", "FILE", "write the expected randoms of each prompt (.npy)",
         .text = &self.paths[ADDITIVE]},
        {"--tof", "FILE", "write each prompt's time of flight, in mm (.npy)",
         .text = &self.paths[TOF]},
        {"--tof-fwhm", "PS", "the timing resolution", .real = &tof_fwhm, .min = 1, .max = 1e4},

        {.help = "Photons"},
        {"--photons", NULL, "follow isotropic photons to the crystals, and print the counts and "
         "the activity; without it, events follow skelter-osem's plainest model",
         .flag = &self.photons},
        {"--scatter", NULL, "follow them through Compton scatter too; needs --mu-map",
         .flag = &self.physics.scatter, .given = &photon_option},
        {"--energy-window", "LOW:HIGH", "in keV (default 430:610)",
         .real = self.physics.energy_window, .count = 2, .min = 200, .max = 1000,
         .given = &photon_option},
        {"--energy-resolution", "FRACTION", "the FWHM at 511 keV (default 0.145)",
         .real = &self.physics.energy_resolution, .max = 0.5, .given = &photon_option},
        {"--efficiencies", "FILE", "make the crystals uneven, and write their efficiencies (.npy)",
         .text = &self.paths[EFFICIENCIES], .given = &photon_option},
        {"--duration", "SECONDS", "of the scan (default 60)", .real = &self.clock.duration,
         .min = 1e-3, .max = 1e6, .given = &photon_option},
        {"--half-life", "SECONDS", "of the activity (default: no decay)",
         .real = &self.clock.half_life, .min = 1e-3, .max = 1e18, .given = &photon_option},
        {"--branching", "SHARE", "of the decays that give a positron (default 1)",
         .real = &self.clock.branching, .min = 1e-6, .max = 1, .given = &photon_option},
        {"--kinds", "FILE", "write how often each prompt's photons scattered, or -1 for a random "
         "(.npy)", .text = &self.paths[KINDS], .given = &photon_option},

        {.help = "Images"},
        {"--truth", "FILE", "the activity, 1 in the background (NIfTI)",
         .text = &self.paths[TRUTH]},
        {"--size", "NXxNYxNZ", "default 64x64x32; 150x150x280 for reference, 28x28x24 for insert, "
         "and 28x28x48 for long",
         .integer = size, .count = 3, .min = 1, .max = SKL_PET_MAX_SIDE},
        {"--voxel", "V|VX,VY,VZ", "default 4; 2 for reference, and 10 for insert and long",
         .real = voxel, .count = 3, .one_for_all = true, .min = 1e-4, .max = 1e6},
        {0},
    };
    /* clang-format on */
    const command_line command = {
        PROGRAM, "-o FILE [OPTION]...",
        "Simulate a list-mode PET scan of a known phantom, for skelter-osem. Lengths are in mm.",
        options, epilogue};
    command_line_parse(&command, argc, argv);

    self.scan.object = phantom_get((phantom_name)name);
    self.scan.attenuation = self.paths[MU_MAP] != NULL;
    self.physics.water = self.scan.attenuation;
    self.physics.uneven = self.paths[EFFICIENCIES] != NULL;
    self.scan.tof_fwhm = MM_PER_PS * tof_fwhm;
    self.grid = self.scan.object->grid;
    for (int axis = 0; axis < 3; axis++) {
        self.grid.size[axis] = size[0] > 0 ? (uint32_t)size[axis] : self.grid.size[axis];
        self.grid.voxel[axis] = voxel[0] > 0 ? voxel[axis] : self.grid.voxel[axis];
    }
    if (!check_combinations(&self, tof_fwhm) || !check_photons(&self, photon_option))
        command_line_refuse(PROGRAM, "%s", failure_message());
    return self;
}

/* One of the first three files holds these consecutive floats of each event. */
static const struct {
    size_t offset;
    unsigned columns;
} fields[] = {
    [EVENTS] = {offsetof(skl_pet_event, from), 6},
    [TOF] = {offsetof(skl_pet_event, tof), 1},
    [ADDITIVE] = {offsetof(skl_pet_event, additive), 1},
};

static bool write_field(output *file, int which, const skl_pet_event *events, size_t count,
                        float *packed)
{
    size_t size = fields[which].columns * sizeof(float);
    for (size_t k = 0; k < count; k++)
        memcpy((char *)packed + k * size, (const char *)&events[k] + fields[which].offset, size);
    return output_write(file, packed, count * size);
}

static bool write_events(const emission *scan, output files[FILE_COUNT])
{
    skl_pet_event *events = allocate(BATCH, sizeof *events, "the events");
    float *packed = allocate(BATCH, fields[EVENTS].columns * sizeof *packed, "the events");
    bool ok = events && packed;
    for (int which = EVENTS; ok && which <= ADDITIVE; which++)
        ok = !files[which].stream ||
             npy_write_header(&files[which], scan->count, fields[which].columns);
    for (uint64_t first = 0; ok && first < scan->count; first += BATCH) {
        size_t count = scan->count - first < BATCH ? scan->count - first : BATCH;
        ok = emit_events(scan, first, count, events);
        for (int which = EVENTS; ok && which <= ADDITIVE; which++)
            ok = !files[which].stream || write_field(&files[which], which, events, count, packed);
    }
    free(events);
    free(packed);
    return ok;
}

static bool write_scanner(const phantom *object, output *file)
{
    if (!file->stream)
        return true;
    bool ok = npy_write_header(file, phantom_crystal_count(object), 3);
    for (uint32_t crystal = 0; ok && crystal < phantom_crystal_count(object); crystal++) {
        float position[3];
        phantom_crystal(object, crystal, position);
        ok = output_write(file, position, sizeof position);
    }
    return ok;
}

/* Errors in writing are found when the file is committed. */
static void write_crystal_map(const phantom *object, output *file)
{
    if (!file->stream)
        return;
    (void)fprintf(file->stream, "ring detector layer x y z\n");
    for (uint32_t crystal = 0; crystal < phantom_crystal_count(object); crystal++) {
        float at[3];
        phantom_crystal(object, crystal, at);
        (void)fprintf(file->stream, "%u %u 0 %.9g %.9g %.9g\n", crystal / object->ring_size,
                      crystal % object->ring_size, at[0], at[1], at[2]);
    }
}

static bool write_image(const simulation *self, output *file,
                        double (*quantity)(const phantom *, const double[3]))
{
    if (!file->stream)
        return true;
    float *values = allocate(voxel_count(self->grid.size), sizeof *values, file->path);
    if (!values)
        return false;
    phantom_sample(self->scan.object, quantity, &self->grid, values);
    bool ok = volume_write(file, &self->grid, values);
    free(values);
    return ok;
}

static bool simulate(const simulation *self)
{
    output files[FILE_COUNT] = {0};
    bool ok = true;
    for (int which = 0; ok && which < FILE_COUNT; which++)
        ok = !self->paths[which] || output_open(&files[which], self->paths[which]);
    write_crystal_map(self->scan.object, &files[CRYSTAL_MAP]);
    ok = ok && write_scanner(self->scan.object, &files[SCANNER]) &&
         write_image(self, &files[TRUTH], phantom_activity) &&
         write_image(self, &files[MU_MAP], phantom_attenuation);
    if (!self->photons)
        return output_finish_all(files, FILE_COUNT, ok && write_events(&self->scan, files));

    acquisition scan = {0};
    const coincidence_files targets = {&files[EVENTS], &files[TOF], &files[KINDS],
                                       &files[EFFICIENCIES]};
    ok = ok && acquisition_open(&scan, &self->scan, &self->physics, &self->clock) &&
         coincidences_write(&scan, &targets);
    ok = output_finish_all(files, FILE_COUNT, ok);
    if (ok)
        acquisition_print(&scan);
    acquisition_close(&scan);
    return ok;
}

int main(int argc, char **argv)
{
    simulation self = parse(argc, argv);
    return job_finish(PROGRAM, job_rank() != 0 || simulate(&self), EXIT_FAILURE);
}
