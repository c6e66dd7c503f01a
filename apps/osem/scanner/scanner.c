/* Opens a scanner of any format, and gives it to the PET library and the decoder. */
#include "scanner.h"

#include "osem/files/keys.h"
#include "osem/files/npy.h"

#include <stdlib.h>
#include <strings.h>

/* A .hscan may keep the keys of the .geom that its table was made from. */
static bool is_geom(const input *file)
{
    return path_ends_with(file->path, ".geom") ||
           (!path_ends_with(file->path, ".hscan") && keys_recognise(file, "number of rsectors"));
}

static bool read_file(const char *path, scanner *self)
{
    input file;
    if (!input_open(&file, path))
        return FAIL("%s; a scanner is mmr or a file", failure_message());
    bool ok = false;
    if (npy_recognise(&file) || path_ends_with(path, ".npy"))
        ok = crystal_table_read(&file, self);
    else if (path_ends_with(path, ".json") || yrt_recognise(&file))
        ok = yrt_read(&file, self);
    else if (is_geom(&file))
        ok = geom_read(&file, self);
    else if (keys_recognise(&file, "number of elements") || path_ends_with(path, ".hscan"))
        ok = hscan_read(&file, self);
    else
        ok = crystal_map_read(&file, self);
    input_close(&file);
    return ok;
}

bool scanner_open(const char *name, scanner *self)
{
    *self = (scanner){0};
    bool ok = strcasecmp(name, "mmr") == 0 ? mmr_build(self) : read_file(name, self);
    return ok && scanner_derive_geometry(self, name);
}

void scanner_close(scanner *self)
{
    free(self->crystals);
    free(self->normals);
    free(self->detector_pairs);
    free(self->ring_pairs);
    free(self->sinogram);
    free(self->azimuths);
    free(self->addresses);
    *self = (scanner){0};
}

void scanner_limit_axially(scanner *self, double max_axial_difference)
{
    self->max_axial_difference = max_axial_difference;
    self->ring_pair_count += self->spare_ring_pairs;
    self->spare_ring_pairs = 0;
}

skl_pet_scanner scanner_pairs(const scanner *self)
{
    return (skl_pet_scanner){
        .crystals = (const float(*)[3])self->crystals,
        .crystal_count = self->crystal_count,
        .ring_size = self->ring_size,
        .detector_pairs = (const uint32_t(*)[2])self->detector_pairs,
        .ring_pairs = (const uint32_t(*)[2])self->ring_pairs,
        .detector_pair_count = self->detector_pair_count,
        .ring_pair_count = self->ring_pair_count,
        .max_axial_difference = self->max_axial_difference,
        .min_angle = self->min_angle,
        .azimuths = self->azimuths,
    };
}

scanner_sizes scanner_table_sizes(const scanner *self)
{
    return (scanner_sizes){self->crystal_count, self->ring_size, self->sinogram_bins,
                           self->ring_pair_count};
}
