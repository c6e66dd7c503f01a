/* CASToR 3.1.1's PET list mode: a .Cdh header, whose flags say what the .Cdf's records hold. */
#include "reader.h"

#include "osem/files/keys.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAIR_SIZE = 2 * sizeof(uint32_t) };

static bool recognise(const input *file)
{
    return keys_recognise(file, "Data filename");
}

/* A key that is present must have this value, which CASToR also writes as a number, `code`. */
static bool check_word(key_list *keys, const char *key, const char *word, const char *code)
{
    const char *text = keys_text(keys, key);
    return !text || keys_match(text, word) || strcmp(text, code) == 0 ||
           FAIL("%s: \"%s\" is %s, but only %s is read", keys->path, key, text, word);
}

/* A flag that is set, but was not looked up, would add a field of unknown size to each record. */
static bool refuse_unknown_flags(key_list *keys)
{
    for (const key_entry *entry = keys->entries; entry < keys->entries + keys->count; entry++) {
        bool set = false;
        if (!entry->used && path_ends_with(entry->key, "flag") &&
            (!keys_flag(keys, entry->key, &set) || set))
            return FAIL("%s: \"%s\" is set, and is not supported", keys->path, entry->key);
    }
    return true;
}

/* A record has a 32-bit time, the optional fields in the order below, a 16-bit count if it may
 * have several crystal pairs, and room for the largest number of those. */
static bool read_layout(key_list *keys, record_layout *layout)
{
    uint32_t kind = 0;
    const struct {
        const char *flag;
        uint32_t size, *offset;
    } fields[] = {
        {"Attenuation correction flag", sizeof(float), &layout->attenuation},
        {"Coincidence kind flag", sizeof(uint8_t), &kind},
        {"Scatter correction flag", sizeof(float), &layout->scatter},
        {"Random correction flag", sizeof(float), &layout->randoms},
        {"Normalization correction flag", sizeof(float), &layout->normalisation},
        {"TOF information flag", sizeof(float), &layout->tof},
    };
    layout->encoding = ENCODING_CASTOR;
    uint32_t offset = sizeof(uint32_t);
    for (size_t k = 0; k < sizeof fields / sizeof *fields; k++) {
        bool present = false;
        if (!keys_flag(keys, fields[k].flag, &present))
            return false;
        *fields[k].offset = present ? offset : 0;
        offset += present ? fields[k].size : 0;
    }
    uint64_t max_pairs = 1;
    if (!keys_count(keys, "Maximum number of lines per event", UINT16_MAX, &max_pairs))
        return false;
    if (max_pairs == 0)
        return FAIL("%s: \"Maximum number of lines per event\" is 0", keys->path);
    layout->max_pairs = (uint32_t)max_pairs;
    layout->pair_count = max_pairs > 1 ? offset : 0;
    layout->ends = offset + (max_pairs > 1 ? (uint32_t)sizeof(uint16_t) : 0);
    return refuse_unknown_flags(keys);
}

static bool read_positive(key_list *keys, const char *key, bool required, double *value)
{
    if (!keys_text(keys, key))
        return !required || keys_require(keys, key);
    return keys_number(keys, key, value) &&
           (*value > 0 || FAIL("%s: \"%s\" is %g, not above 0", keys->path, key, *value));
}

static bool read_acquisition(key_list *keys, reader *self)
{
    const record_layout *layout = &self->layout;
    self->has_attenuation = layout->attenuation > 0;
    self->has_normalisation = layout->normalisation > 0;
    self->has_additive = layout->scatter > 0 || layout->randoms > 0;
    self->has_tof = layout->tof > 0;
    self->calibration = 1;

    double axial_limit = -1;
    if (!keys_number(keys, "Start time (s)", &self->start) ||
        !read_positive(keys, "Duration (s)", true, &self->duration) ||
        !read_positive(keys, "Calibration factor", false, &self->calibration) ||
        !keys_number(keys, "Maximum axial difference mm", &axial_limit))
        return false;
    self->scan_start = self->start;
    self->scan_duration = self->duration;
    self->max_axial_difference = axial_limit < 0 ? 0 : scanner_axial_limit(axial_limit);
    if (!self->has_tof)
        return true;

    double range = 1;
    if (!read_positive(keys, "TOF resolution (ps)", false, &self->tof_fwhm) ||
        !read_positive(keys, "List TOF measurement range (ps)", layout->randoms > 0, &range) ||
        !keys_number(keys, "List TOF quantization bin size (ps)", &self->tof_bin))
        return false;
    self->tof_bin = fmax(self->tof_bin, 0); /* CASToR writes -1 for none */
    self->tof_range = MM_PER_PS * range;
    return true;
}

/* The default scanner is the file beside the header that has the scanner's name. */
static bool find_scanner(key_list *keys, reader *self)
{
    static const char *const endings[] = {".hscan", ".geom", NULL};
    const char *name = keys_text(keys, "Scanner name");
    for (const char *const *ending = endings; name && *ending && !self->default_scanner; ending++) {
        char *path = path_beside(keys->path, name, *ending);
        if (!path)
            return false;
        if (access(path, F_OK) == 0)
            self->default_scanner = path;
        else
            free(path);
    }
    return true;
}

static bool open_data(key_list *keys, reader *self)
{
    uint64_t count = 0;
    if (!keys_require(keys, "Data filename") || !keys_require(keys, "Number of events") ||
        !keys_count(keys, "Number of events", UINT64_C(1) << 53, &count))
        return false;
    char *path = path_beside(keys->path, keys_text(keys, "Data filename"), "");
    bool opened = path && input_open(&self->file, path);
    free(path);
    if (!opened)
        return FAIL("%s: %s", keys->path, failure_message());

    size_t record_size = self->layout.ends + (size_t)self->layout.max_pairs * PAIR_SIZE;
    uint64_t whole = self->file.size / record_size;
    if (whole != count || self->file.size % record_size != 0)
        return FAIL("%s is %s: %s promises %" PRIu64 " events of %zu bytes, and it has %" PRIu64
                    " bytes",
                    self->file.path, whole < count ? "cut short" : "too long", keys->path, count,
                    record_size, self->file.size);
    return reader_set_records(self, 0, record_size);
}

static bool open_header(reader *self)
{
    input header = self->file;
    self->file = (input){0};
    reader_expect_numbered_prompts(self);
    key_list keys;
    bool ok = keys_read(&header, &keys) && check_word(&keys, "Data mode", "list-mode", "0") &&
              check_word(&keys, "Data type", "PET", "0") && read_layout(&keys, &self->layout) &&
              open_data(&keys, self) && read_acquisition(&keys, self) && find_scanner(&keys, self);
    self->damage = keys_find_damage(&keys, &header);
    keys_free(&keys);
    input_close(&header);
    return ok;
}

const reader_format castor_format = {
    .name = "castor",
    .endings = {".cdh"},
    .recognise = recognise,
    .open = open_header,
};
