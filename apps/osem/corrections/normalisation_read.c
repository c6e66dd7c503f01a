/* Recognises the kind of a normalisation file, and reads all kinds but CASToR's. */
#include "normalisation.h"

#include "osem/files/npy.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MMR_BYTES = SKL_PET_MMR_FLOATS * sizeof(float) };

static bool reserve(normalisation *self, normalisation_kind kind, uint64_t count)
{
    self->kind = kind;
    self->count = count;
    self->values = allocate(count, sizeof *self->values, "the normalisation");
    return self->values != NULL;
}

/* Any shape will do, such as rings x detectors, as long as C order is that of the crystals. */
static bool read_efficiencies(const input *file, const scanner *machine, normalisation *self)
{
    npy_array array;
    if (!npy_read_header(file, NULL, &array))
        return false;
    uint64_t count = array.rows * array.columns;
    if (count != machine->crystal_count)
        return FAIL("%s is %s, and needs one efficiency for each of the scanner's %" PRIu32
                    " crystals",
                    file->path, array.description, machine->crystal_count);
    if (machine->ring_size > 0 && array.columns > 1 && array.columns != machine->ring_size)
        return FAIL("%s is %s, but a row must be a ring, of %" PRIu32 " crystals", file->path,
                    array.description, machine->ring_size);
    void *numbers = allocate(count, array.type.size, file->path);
    bool ok = numbers && reserve(self, NORMALISATION_EFFICIENCIES, count) &&
              npy_read_rows(file, &array, 0, array.rows, numbers);
    for (uint64_t k = 0; ok && k < count; k++)
        self->values[k] = (float)number_at(array.type, numbers, k);
    free(numbers);
    return ok;
}

static bool read_mmr(const input *file, const scanner *machine, normalisation *self)
{
    if (file->size != MMR_BYTES)
        return FAIL("%s has %" PRIu64 " bytes, but an mMR's normalisation has %d", file->path,
                    file->size, MMR_BYTES);
    if (machine->kind != SCANNER_MMR)
        return FAIL("%s is an mMR's normalisation, and needs --scanner mmr", file->path);
    return reserve(self, NORMALISATION_MMR, SKL_PET_MMR_FLOATS) &&
           input_read(file, 0, MMR_BYTES, self->values);
}

/* A key that is absent is taken to be right. */
static bool check_key(key_list *keys, const char *key, const char *wanted, const char *meaning)
{
    const char *text = keys_text(keys, key);
    return !text || keys_match(text, wanted) ||
           FAIL("%s: \"%s\" is %s, but only %s is read%s", keys->path, key, text, wanted, meaning);
}

enum { DATA_FILE, SYSTEM, DATA_TYPE, BYTE_ORDER_KEY };
static const char *const mmr_keys[] = {"name of data file", "originating system", "PET data type",
                                       "image data byte order", NULL};

static bool read_through_header(key_list *keys, const scanner *machine, normalisation *self)
{
    input data = {0};
    bool ok = check_key(keys, mmr_keys[DATA_TYPE], "normalization", "") &&
              check_key(keys, mmr_keys[SYSTEM], "2008", " (the mMR)") &&
              check_key(keys, mmr_keys[BYTE_ORDER_KEY], "LITTLEENDIAN", "") &&
              normalisation_open_data(keys, mmr_keys[DATA_FILE], self, &data) &&
              read_mmr(&data, machine, self);
    input_close(&data);
    return ok;
}

static bool read_any(const input *file, const scanner *machine, bool wants_attenuation,
                     normalisation *self)
{
    if (npy_recognise(file))
        return read_efficiencies(file, machine, self);
    if (file->size == MMR_BYTES || path_ends_with(file->path, ".n"))
        return read_mmr(file, machine, self);
    if (keys_recognise(file, "Data filename") || path_ends_with(file->path, ".cdh"))
        return castor_normalisation_read(file, machine, wants_attenuation, self);
    key_list keys;
    bool is_read = keys_read_interfile(file, mmr_keys, &keys), ok = false;
    if (is_read && (keys.count > 0 || path_ends_with(file->path, ".hdr")))
        ok = read_through_header(&keys, machine, self);
    else if (!path_ends_with(file->path, ".hdr"))
        ok = FAIL("%s is no normalisation: give an mMR's .n or .n.hdr, a CASToR .Cdh, or a .npy "
                  "with an efficiency for each crystal",
                  file->path);
    keys_free(&keys);
    return ok;
}

bool normalisation_read(const char *path, const scanner *machine, bool wants_attenuation,
                        normalisation *self)
{
    input file;
    if (!input_open(&file, path))
        return false;
    bool ok = read_any(&file, machine, wants_attenuation, self);
    input_close(&file);
    return ok;
}
