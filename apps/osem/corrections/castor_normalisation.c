/* CASToR 3.1.1's normalisation file: a .Cdh with "Data mode: normalization", and a record for each
 * pair that can record events, or for each group of pairs that share their factors. Both factors
 * are divisors. A pair without a record gets 0. */
#include "normalisation.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PAIR_SIZE = 2 * sizeof(uint32_t), BYTES_AT_ONCE = 1 << 22 };

typedef struct {
    bool has_attenuation, has_normalisation;
    uint64_t max_pairs, count;
    size_t size;
} record_format;

static bool read_format(key_list *keys, record_format *format)
{
    const char *mode = keys_text(keys, "Data mode");
    if (!mode || !(keys_match(mode, "normalization") || strcmp(mode, "2") == 0))
        return FAIL("%s: \"Data mode\" is %s, but --normalisation needs normalization", keys->path,
                    mode ? mode : "missing");
    *format = (record_format){.max_pairs = 1};
    if (!keys_flag(keys, "Attenuation correction flag", &format->has_attenuation) ||
        !keys_flag(keys, "Normalization correction flag", &format->has_normalisation) ||
        !keys_count(keys, "Maximum number of lines per event", UINT16_MAX, &format->max_pairs) ||
        !keys_require(keys, "Number of events") ||
        !keys_count(keys, "Number of events", UINT64_C(1) << 53, &format->count))
        return false;
    if (format->max_pairs == 0)
        return FAIL("%s: \"Maximum number of lines per event\" is 0", keys->path);
    format->size = (format->has_attenuation ? sizeof(float) : 0) +
                   (format->has_normalisation ? sizeof(float) : 0) +
                   (format->max_pairs > 1 ? sizeof(uint16_t) : 0) + format->max_pairs * PAIR_SIZE;
    return true;
}

static float take_divisor(const uint8_t **at, bool is_present)
{
    float divisor = is_present ? LOAD(float, *at) : 1;
    *at += is_present ? sizeof divisor : 0;
    return divisor;
}

/* A group's event is the mean of its lines, so each pair gets its share of the factor. A divisor of
 * 0 counts as a pair that records nothing. */
static bool add_record(const uint8_t *at, const record_format *format, uint32_t crystals,
                       normalisation *self)
{
    float attenuation = take_divisor(&at, format->has_attenuation);
    float divisor = take_divisor(&at, format->has_normalisation);
    if (!(attenuation >= 0 && divisor >= 0))
        return FAIL("its factors are %g and %g", (double)attenuation, (double)divisor);
    divisor *= self->holds_attenuation ? attenuation : 1;
    uint32_t count = format->max_pairs > 1 ? LOAD(uint16_t, at) : 1;
    at += format->max_pairs > 1 ? sizeof(uint16_t) : 0;
    if (count == 0 || count > format->max_pairs)
        return FAIL("it has %" PRIu32 " lines", count);
    for (uint32_t k = 0; k < count; k++, at += PAIR_SIZE) {
        uint64_t one = LOAD(uint32_t, at), other = LOAD(uint32_t, at + sizeof(uint32_t));
        uint64_t a = one > other ? one : other, b = one + other - a;
        if (a >= crystals || a == b)
            return FAIL("it joins crystals %" PRIu64 " and %" PRIu64
                        ", and the scanner has %" PRIu32,
                        one, other, crystals);
        self->values[a * (a - 1) / 2 + b] += divisor > 0 ? 1 / (divisor * (float)count) : 0;
    }
    return true;
}

static bool read_records(const input *data, const record_format *format, uint32_t crystals,
                         normalisation *self)
{
    if (data->size / format->size != format->count || data->size % format->size != 0)
        return FAIL("%s has %" PRIu64 " bytes, but its header promises %" PRIu64 " records of %zu",
                    data->path, data->size, format->count, format->size);
    uint64_t at_once = BYTES_AT_ONCE / format->size;
    self->count = (uint64_t)crystals * (crystals - 1) / 2;
    self->values =
        allocate(self->count, sizeof *self->values, "a factor for each pair of crystals");
    uint8_t *records = self->values ? allocate(at_once, format->size, data->path) : NULL;
    bool ok = records != NULL;
    for (uint64_t first = 0; ok && first < format->count; first += at_once) {
        uint64_t count = format->count - first < at_once ? format->count - first : at_once;
        ok = input_read(data, first * format->size, count * format->size, records);
        for (uint64_t k = 0; ok && k < count; k++)
            ok =
                add_record(records + k * format->size, format, crystals, self) ||
                FAIL("%s: record %" PRIu64 " is bad: %s", data->path, first + k, failure_message());
    }
    free(records);
    return ok;
}

bool castor_normalisation_read(const input *header, const scanner *machine, bool wants_attenuation,
                               normalisation *self)
{
    key_list keys;
    record_format format;
    input data = {0};
    bool ok = keys_read(header, &keys) && read_format(&keys, &format) &&
              normalisation_open_data(&keys, "Data filename", self, &data);
    if (ok) {
        self->kind = NORMALISATION_CASTOR;
        self->holds_attenuation = wants_attenuation && format.has_attenuation;
        ok = read_records(&data, &format, machine->crystal_count, self);
    }
    input_close(&data);
    keys_free(&keys);
    return ok;
}
