/* The Siemens mMR's 32-bit list mode, and the Interfile header that may stand beside it. The file's
 * size is trusted over the header's count of words, as people cut scans short. */
#include "reader.h"

#include "osem/files/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The keys up to FIXED_KEYS decide what a word means, and only one value of each can be decoded. */
enum {
    FIXED_KEYS = 7,
    DATA_FILE = FIXED_KEYS,
    DATA_OFFSET,
    DATA_FORMAT,
    RING_DIFFERENCE,
    POSITION
};
static const char *const header_keys[] = {
    "axial compression",
    "LM event and tag words format (bits)",
    "number of TOF time bins",
    "number of rings",
    "number of projections",
    "number of views",
    "originating system",
    [DATA_FILE] = "name of data file",
    [DATA_OFFSET] = "data offset in bytes",
    [DATA_FORMAT] = "data format",
    [RING_DIFFERENCE] = "maximum ring difference",
    [POSITION] = "patient orientation",
    NULL,
};
static const struct {
    double value;
    const char *meaning;
} fixed_values[FIXED_KEYS] = {
    {1, "span 1"},         {32, "32-bit words"},   {1, "no time of flight"}, {MMR_RINGS, "the mMR"},
    {MMR_BINS, "the mMR"}, {MMR_VIEWS, "the mMR"}, {2008, "the mMR"},
};

static bool apply_header(key_list *keys, reader *self, uint64_t *offset)
{
    for (int k = 0; k < FIXED_KEYS; k++) {
        const char *text = keys_text(keys, header_keys[k]);
        double value = fixed_values[k].value;
        if (text && !strcasestr(text, "mMR") &&
            !(keys_number(keys, header_keys[k], &value) && value == fixed_values[k].value))
            return FAIL("%s: \"%s\" is %s, but only %g is read (%s)", keys->path, header_keys[k],
                        text, fixed_values[k].value, fixed_values[k].meaning);
    }
    const char *format = keys_text(keys, header_keys[DATA_FORMAT]);
    if (format && !keys_match(format, "CoincidenceList"))
        return FAIL("%s: \"%s\" is %s, but only CoincidenceList is read", keys->path,
                    header_keys[DATA_FORMAT], format);

    const char *position = keys_text(keys, header_keys[POSITION]);
    self->position = orientation_from_name(position ? position : "");

    /* Planes are numbered by rising ring difference, so a lower limit only ends the list sooner. */
    uint64_t rings = MMR_MAX_RING_DIFFERENCE;
    if (!keys_count(keys, header_keys[RING_DIFFERENCE], MMR_MAX_RING_DIFFERENCE, &rings))
        return false;
    if (rings < MMR_MAX_RING_DIFFERENCE)
        self->max_axial_difference = scanner_axial_limit((double)rings * MMR_RING_PITCH);
    return keys_count(keys, header_keys[DATA_OFFSET], UINT32_MAX, offset);
}

static bool is_header(const input *file)
{
    key_list keys;
    bool found = keys_read_interfile(file, header_keys, &keys) &&
                 keys_text(&keys, header_keys[DATA_FILE]) && keys_text(&keys, header_keys[0]);
    keys_free(&keys);
    return found;
}

/* The header of scan.l is scan.l.hdr, or else scan.hdr. That second name may be an image's, so
 * it counts only if the file is a list-mode header. `header` stays closed if there is none. */
static bool open_header_beside(const char *path, input *header)
{
    static const struct {
        const char *ending;
        bool replaces_ending;
    } names[] = {{".hdr", false}, {".HDR", false}, {".hdr", true}, {".HDR", true}};
    bool ok = true;
    for (size_t k = 0; ok && !header->path && k < sizeof names / sizeof *names; k++) {
        if (names[k].replaces_ending && !path_ends_with(path, ".l"))
            continue;
        size_t stem = strlen(path) - (names[k].replaces_ending ? strlen(".l") : 0);
        char *name = NULL;
        if (asprintf(&name, "%.*s%s", (int)stem, path, names[k].ending) < 0)
            return FAIL("out of memory for the name of the header beside %s", path);
        ok = access(name, F_OK) != 0 || input_open(header, name);
        if (names[k].replaces_ending && header->path && !is_header(header))
            input_close(header);
        free(name);
    }
    return ok;
}

static bool open_named_file(key_list *keys, reader *self)
{
    char *path = path_beside(keys->path, keys_text(keys, header_keys[DATA_FILE]), "");
    bool opened = path && input_open(&self->file, path);
    free(path);
    return opened || FAIL("%s: %s", keys->path, failure_message());
}

/* The user may name either the list-mode file or its header. Gives the offset of the first word. */
static bool read_header(reader *self, uint64_t *offset)
{
    input header = {0};
    if (is_header(&self->file)) {
        self->header_is_input = true;
        header = self->file;
        self->file = (input){0};
    } else if (!open_header_beside(self->file.path, &header)) {
        return false;
    }
    if (!header.path)
        return true;
    key_list keys;
    bool ok = keys_read_interfile(&header, header_keys, &keys) &&
              apply_header(&keys, self, offset) &&
              (self->file.path || open_named_file(&keys, self));
    self->damage = keys_find_damage(&keys, &header);
    keys_free(&keys);
    self->header_path = strdup(header.path);
    input_close(&header);
    return ok && (self->header_path || FAIL("out of memory"));
}

static bool open_words(reader *self)
{
    self->scanner_kinds = 1U << SCANNER_MMR;
    self->scanner_hint = "mmr, which is the default";
    self->default_scanner = strdup("mmr");
    self->layout.encoding = ENCODING_MMR;
    self->has_delayed = self->has_times = self->counts_from_first_time = true;
    uint64_t offset = 0;
    return (self->default_scanner || FAIL("out of memory")) && read_header(self, &offset) &&
           reader_set_records(self, offset, sizeof(uint32_t));
}

const reader_format mmr_format = {
    .name = "mmr",
    .endings = {".l"},
    .recognise = is_header,
    .open = open_words,
};
