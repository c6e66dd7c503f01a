/* YRT-PET's scanner: a JSON object, and its crystals in the LUT that it names, or else in a ring of
 * flat blocks. Crystals are numbered around the ring fastest, then by ring, then by layer. */
#include "scanner.h"

#include <assert.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

/* The tables of pairs grow with the square of a side. */
enum { MAX_JSON_BYTES = 1 << 20, MAX_SIDE = 4096 };

typedef struct {
    const char *path;
    json_t *root;
    uint32_t ring_size, rings, layers;
} description;

/* ---- The keys ----------------------------------------------------------------------------- */

/* The text, with a final zero, or NULL. The caller frees it. */
static char *load_text(const input *file)
{
    if (file->size > MAX_JSON_BYTES) {
        failure_describe("%s is too large to be a scanner's JSON", file->path);
        return NULL;
    }
    char *text = allocate(file->size + 1, 1, file->path);
    if (text && input_read(file, 0, file->size, text)) {
        text[file->size] = '\0';
        return text;
    }
    free(text);
    return NULL;
}

bool yrt_recognise(const input *file)
{
    char *text = load_text(file);
    bool found = text && strchr(text, '{') && strstr(text, "\"scannerRadius\"");
    free(text);
    return found;
}

static json_t *parse(const input *file)
{
    char *text = load_text(file);
    if (!text)
        return NULL;
    size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *root = json_loadb(text + mark, file->size - mark, JSON_REJECT_DUPLICATES, &error);
    free(text);
    if (!root)
        failure_describe("%s, line %d is not JSON in UTF-8: %s", file->path, error.line,
                         error.text);
    return root;
}

/* As headers' keys do, these match in any letter case and punctuation. That also finds the older
 * names, such as "dets_per_ring". NULL for a key that is absent. */
static json_t *find(const description *file, const char *key)
{
    for (void *at = json_object_iter(file->root); at; at = json_object_iter_next(file->root, at))
        if (keys_match(json_object_iter_key(at), key))
            return json_object_iter_value(at);
    return NULL;
}

static bool read_number(const description *file, const char *key, double *number)
{
    json_t *value = find(file, key);
    if (!value)
        return FAIL("%s has no \"%s\", which YRT-PET's scanners have", file->path, key);
    *number = json_number_value(value);
    return json_is_number(value) || FAIL("%s: \"%s\" is not a number", file->path, key);
}

static bool read_length(const description *file, const char *key, double *length)
{
    return read_number(file, key, length) &&
           (*length > 0 || FAIL("%s: \"%s\" is %g, not above 0", file->path, key, *length));
}

static bool read_count(const description *file, const char *key, uint32_t min, uint32_t max,
                       uint32_t *count)
{
    double number = 0;
    if (!read_number(file, key, &number))
        return false;
    if (number < min || number > max || number != floor(number))
        return FAIL("%s: \"%s\" is %g, which is not a whole number from %u to %u", file->path, key,
                    number, min, max);
    *count = (uint32_t)number;
    return true;
}

/* The path stays NULL if the key is absent. The caller frees it. */
static bool read_path(const description *file, const char *key, char **path)
{
    json_t *name = find(file, key);
    if (!name)
        return true;
    if (!json_is_string(name))
        return FAIL("%s: \"%s\" is not the name of a file", file->path, key);
    *path = path_beside(file->path, json_string_value(name), "");
    return *path != NULL;
}

/* ---- The crystals ------------------------------------------------------------------------- */

/* The first block faces +x, and the numbers run from there towards +y. A block's crystals touch,
 * the layers do too, and the rings share the axial field of view evenly. */
static bool build_crystals(const description *file, uint64_t count, scanner *self)
{
    double radius = 0, depth = 0, width = 0, length = 0;
    uint32_t block_size = 1;
    if (!read_length(file, "scannerRadius", &radius) ||
        !read_length(file, "crystalDepth", &depth) ||
        !read_length(file, "crystalSize_trans", &width) ||
        !read_length(file, "axialFOV", &length) ||
        (find(file, "detsPerBlock") &&
         !read_count(file, "detsPerBlock", 1, file->ring_size, &block_size)))
        return false;
    if (file->ring_size % block_size != 0)
        return FAIL("%s: \"detsPerRing\" is %u, which is no multiple of \"detsPerBlock\", %u",
                    file->path, file->ring_size, block_size);
    if (!scanner_reserve_oriented(self, count, file->path))
        return false;

    for (uint32_t row = 0; row < count; row++) {
        uint32_t detector = row % file->ring_size, in_block = detector % block_size;
        uint32_t ring = row / file->ring_size % file->rings;
        uint32_t layer = row / file->ring_size / file->rings;
        double angle = 2 * M_PI * (detector - in_block) / file->ring_size;
        double outwards = radius + (layer + 0.5) * depth;
        double sideways = (in_block - (block_size - 1) / 2.0) * width;
        self->crystals[row][0] = (float)(outwards * cos(angle) - sideways * sin(angle));
        self->crystals[row][1] = (float)(outwards * sin(angle) + sideways * cos(angle));
        self->crystals[row][2] = (float)(((ring + 0.5) / file->rings - 0.5) * length);
        self->normals[row][0] = (float)cos(angle);
        self->normals[row][1] = (float)sin(angle);
        self->normals[row][2] = 0;
    }
    return true;
}

static bool find_crystals(const description *file, scanner *self)
{
    uint64_t count = (uint64_t)file->ring_size * file->rings * file->layers;
    char *path = NULL;
    bool ok = read_path(file, "detCoord", &path) &&
              (path ? lut_read(path, count, file->path, self) : build_crystals(file, count, self));
    free(path);
    return ok;
}

static bool refuse_mask(const description *file)
{
    return !find(file, "detMask") ||
           FAIL("%s: \"detMask\" is not read; remove it, and give the masked crystals an "
                "efficiency of 0 with --normalisation",
                file->path);
}

/* ---- The pairs ---------------------------------------------------------------------------- */

/* Lists all pairs of a ring's detectors, and leaves it to min_angle to exclude the close ones.
 * YRT-PET gives that limit as a number of detectors. So the detectors get evenly spaced
 * azimuths, and the limit lies halfway between two of these. */
static bool list_detector_pairs(uint32_t min_difference, scanner *self)
{
    uint32_t size = self->ring_size;
    self->detector_pairs =
        allocate((uint64_t)size * (size - 1) / 2, sizeof *self->detector_pairs, "the pairs");
    if (!self->detector_pairs)
        return false;
    for (uint32_t first = 0; first < size; first++)
        for (uint32_t second = first + 1; second < size; second++)
            memcpy(self->detector_pairs[self->detector_pair_count++], (uint32_t[]){first, second},
                   sizeof *self->detector_pairs);
    for (uint32_t row = 0; row < self->crystal_count; row++)
        self->azimuths[row] = (float)(2 * M_PI * ((double)(row % size) / size - 0.5));
    self->min_angle = 2 * M_PI * (min_difference - 0.5) / size;
    return true;
}

/* YRT-PET limits the difference of ring numbers. That is no fixed distance where blocks have
 * gaps between them, so the rings that may pair are listed. Each layer of a ring counts as a
 * ring. The excluded pairs fill the table from its end, as the spare ones. */
static bool list_ring_pairs(const description *file, uint32_t max_difference, scanner *self)
{
    uint32_t count = file->rings * file->layers, last = count * count;
    self->ring_pairs = allocate(last, sizeof *self->ring_pairs, "the pairs");
    if (!self->ring_pairs)
        return false;
    for (uint32_t first = 0; first < count; first++) {
        for (uint32_t second = 0; second < count; second++) {
            int difference = abs((int)(first % file->rings) - (int)(second % file->rings));
            uint32_t index = difference <= (int)max_difference ? self->ring_pair_count++ : --last;
            memcpy(self->ring_pairs[index], (uint32_t[]){first, second}, sizeof *self->ring_pairs);
        }
    }
    assert(last == self->ring_pair_count);
    self->spare_ring_pairs = count * count - self->ring_pair_count;
    return true;
}

/* The same limit in mm, for the checks and the report. It leaves out no listed pair. */
static void measure_axial_limit(scanner *self)
{
    float lowest[MAX_SIDE] = {0}, highest[MAX_SIDE] = {0};
    for (uint32_t row = 0; row < self->crystal_count; row++) {
        uint32_t ring = row / self->ring_size;
        bool is_first = row % self->ring_size == 0;
        float z = self->crystals[row][2];
        lowest[ring] = is_first ? z : fminf(lowest[ring], z);
        highest[ring] = is_first ? z : fmaxf(highest[ring], z);
    }
    double limit = 0;
    for (uint32_t k = 0; k < self->ring_pair_count; k++)
        limit =
            fmax(limit, (double)highest[self->ring_pairs[k][0]] - lowest[self->ring_pairs[k][1]]);
    self->max_axial_difference = scanner_axial_limit(limit);
}

static bool read_scanner(description *file, scanner *self)
{
    uint32_t ring_difference = 0, detector_difference = 0;
    if (!read_count(file, "detsPerRing", 2, MAX_SIDE, &file->ring_size) ||
        !read_count(file, "numRings", 1, MAX_SIDE, &file->rings) ||
        !read_count(file, "numDOI", 1, MAX_SIDE / file->rings, &file->layers) ||
        !read_count(file, "maxRingDiff", 0, MAX_SIDE, &ring_difference) ||
        !read_count(file, "minAngDiff", 1, file->ring_size / 2, &detector_difference) ||
        !refuse_mask(file) || !find_crystals(file, self))
        return false;
    self->ring_size = file->ring_size;
    if (!list_detector_pairs(detector_difference, self) ||
        !list_ring_pairs(file, ring_difference, self))
        return false;
    if (self->spare_ring_pairs > 0)
        measure_axial_limit(self);
    return true;
}

bool yrt_read(const input *file, scanner *self)
{
    self->kind = SCANNER_YRT;
    description parsed = {.path = file->path, .root = parse(file)};
    bool ok = parsed.root && read_scanner(&parsed, self);
    json_decref(parsed.root);
    return ok;
}
