/* From a record of any encoding to an event. Nothing in a record is trusted: every row, offset and
 * count is checked before it is followed.
 *
 * Checkpoints hash the events, so their bits must never change. `real` is double for CASToR's
 * records on a device that has it. This file keeps to what is C too, so that the fuzzer runs it. */

typedef struct {
    scanner_sizes count;
    __global const float *crystals;             /* x, y and z of each */
    __global const uint *sinogram, *ring_pairs; /* two numbers for each */
    __global const ulong *addresses;            /* a crystal map's, rising, each with its row */
} scanner_tables;

typedef struct {
    skl_pet_event event;
    uint rows[2]; /* of its crystals, or UINT_MAX if the file has only points */
    record_fault fault;
} decoded_record;

/* The first fault of a record is the one that is reported. */
static void refuse(decoded_record *out, fault_cause cause, long first, long second, long third)
{
    if (out->fault.cause != FAULT_NONE)
        return;
    out->fault.cause = cause;
    out->fault.values[0] = first;
    out->fault.values[1] = second;
    out->fault.values[2] = third;
}

/* By its bits, since a compiler may be told that every number is finite. */
static bool is_finite(float value)
{
    return (as_uint(value) & 0x7fffffff) < 0x7f800000;
}

static void join_crystals(const scanner_tables *scanner, long first, long second,
                          decoded_record *out)
{
    bool knows_first = first >= 0 && first < scanner->count.crystals;
    if (!knows_first || second < 0 || second >= scanner->count.crystals) {
        refuse(out, FAULT_CRYSTAL, knows_first ? second : first, 0, 0);
        return;
    }
    out->rows[0] = (uint)first;
    out->rows[1] = (uint)second;
    for (int axis = 0; axis < 3; axis++) {
        out->event.from[axis] = scanner->crystals[3 * first + axis];
        out->event.to[axis] = scanner->crystals[3 * second + axis];
    }
}

/* ---- Points and pairs --------------------------------------------------------------------- */

/* A float64 needs no double: converting its 53-bit significand rounds as converting the number
 * would, and scaling by its exponent is exact. Infinity and NaN overflow to infinity. */
static float load_real(__global const uchar *at, uint size)
{
    if (size == 4)
        return as_float(load32(at));
    ulong bits = load(at, 8), hidden_bit = 1UL << 52;
    float magnitude =
        ldexp((float)((bits & (hidden_bit - 1)) | hidden_bit), (int)(bits >> 52 & 0x7ff) - 1075);
    return as_float(as_uint(magnitude) | (uint)(bits >> 63) << 31);
}

static long load_integer(__global const uchar *at, uint size, bool is_signed)
{
    ulong bits = load(at, size);
    ulong sign = 1UL << (8 * size - 1);
    if (is_signed)
        return (long)((bits ^ sign) - sign);
    return bits > LONG_MAX ? LONG_MAX : (long)bits;
}

static void decode_points(__global const uchar *record, uint size, decoded_record *out)
{
    for (uint axis = 0; axis < 3; axis++) {
        out->event.from[axis] = load_real(record + axis * size, size);
        out->event.to[axis] = load_real(record + (3 + axis) * size, size);
    }
}

static void decode_pair(__global const uchar *pair, const record_layout *layout,
                        const scanner_tables *scanner, decoded_record *out)
{
    uint size = layout->number_size;
    join_crystals(scanner, load_integer(pair, size, layout->is_signed),
                  load_integer(pair + size, size, layout->is_signed), out);
}

/* ---- mMR ---------------------------------------------------------------------------------- */

/* A word's low 30 bits count the bins of a sinogram fastest, and then the pairs of rings. */
static void decode_mmr(uint word, const scanner_tables *scanner, decoded_record *out)
{
    uint offset = word & 0x3fffffff, ring_size = scanner->count.ring_size;
    uint plane = offset / scanner->count.sinogram_bins, bin = offset % scanner->count.sinogram_bins;
    if (plane >= scanner->count.ring_pairs) {
        refuse(out, FAULT_MMR_OFFSET, offset, 0, 0);
        return;
    }
    __global const uint *rings = scanner->ring_pairs + 2 * plane;
    __global const uint *detectors = scanner->sinogram + 2 * bin;
    join_crystals(scanner, rings[0] * ring_size + detectors[0], rings[1] * ring_size + detectors[1],
                  out);
}

/* ---- SAFIR -------------------------------------------------------------------------------- */

/* The row of one end's crystal, by bisection of the crystal map. The word has both rings in 8 bits
 * each, then both detectors in 16, and then both layers in 4. */
static uint find_safir_crystal(ulong word, uint end, const scanner_tables *scanner,
                               decoded_record *out)
{
    ulong ring = word >> 8 * end & 0xff, detector = word >> (16 + 16 * end) & 0xffff;
    ulong layer = word >> (48 + 4 * end) & 0xf, address = ring << 32 | detector << 16 | layer;
    uint low = 0, high = scanner->count.crystals;
    while (high - low > 1) {
        uint middle = (low + high) / 2;
        if (scanner->addresses[2 * middle] <= address)
            low = middle;
        else
            high = middle;
    }
    if (scanner->addresses[2 * low] != address)
        refuse(out, FAULT_ADDRESS, (long)ring, (long)detector, (long)layer);
    return (uint)scanner->addresses[2 * low + 1];
}

static void decode_safir(ulong word, const scanner_tables *scanner, decoded_record *out)
{
    uint first = find_safir_crystal(word, 0, scanner, out);
    join_crystals(scanner, first, find_safir_crystal(word, 1, scanner, out), out);
}

/* ---- CASToR ------------------------------------------------------------------------------- */

/* What turns CASToR's rates into counts and its times into mm. */
typedef struct {
    real duration, tof_range, mm_per_ps;
} castor_units;

static float castor_field(__global const uchar *record, uint offset, float absent)
{
    return offset > 0 ? as_float(load32(record + offset)) : absent;
}

/* An event of several lines gets the mean of their ends, and the crystals of the last. */
static void average_pairs(__global const uchar *record, const record_layout *layout,
                          const scanner_tables *scanner, decoded_record *out)
{
    uint count = layout->pair_count > 0 ? (uint)load(record + layout->pair_count, 2) : 1;
    if (count == 0 || count > layout->max_pairs) {
        refuse(out, FAULT_PAIR_COUNT, count, 0, 0);
        return;
    }
    real from[3] = {0, 0, 0}, to[3] = {0, 0, 0};
    for (uint k = 0; k < count; k++) {
        __global const uchar *pair = record + layout->ends + 8 * k;
        join_crystals(scanner, load32(pair), load32(pair + 4), out);
        for (int axis = 0; axis < 3; axis++) {
            from[axis] += out->event.from[axis];
            to[axis] += out->event.to[axis];
        }
    }
    for (int axis = 0; count > 1 && axis < 3; axis++) {
        out->event.from[axis] = (float)(from[axis] / count);
        out->event.to[axis] = (float)(to[axis] / count);
    }
}

static void decode_castor(__global const uchar *record, const record_layout *layout,
                          const scanner_tables *scanner, castor_units units, decoded_record *out)
{
    float attenuation = castor_field(record, layout->attenuation, 1);
    float normalisation = castor_field(record, layout->normalisation, 1);
    if (!(attenuation > 0 && normalisation > 0))
        refuse(out, FAULT_CORRECTIONS, as_uint(attenuation), as_uint(normalisation), 0);
    real rate = castor_field(record, layout->scatter, 0) +
                castor_field(record, layout->randoms, 0) / units.tof_range;
    out->event.multiplicative = (float)(1 / ((real)attenuation * normalisation));
    out->event.additive = (float)(units.duration * rate);
    out->event.tof = (float)(units.mm_per_ps * castor_field(record, layout->tof, 0));
    average_pairs(record, layout, scanner, out);
}

/* ---- Any of them -------------------------------------------------------------------------- */

static decoded_record decode_record(__global const uchar *record, const record_layout *layout,
                                    const scanner_tables *scanner, castor_units units)
{
    decoded_record out = {.event.multiplicative = 1, .rows = {UINT_MAX, UINT_MAX}};
    if (layout->encoding == ENCODING_POINTS)
        decode_points(record, layout->number_size, &out);
    else if (layout->encoding == ENCODING_PAIRS)
        decode_pair(record + layout->ends, layout, scanner, &out);
    else if (layout->encoding == ENCODING_MMR)
        decode_mmr(load32(record), scanner, &out);
    else if (layout->encoding == ENCODING_SAFIR)
        decode_safir(load(record, 8), scanner, &out);
    else
        decode_castor(record, layout, scanner, units, &out);
    return out;
}

static void check_term(term_role role, float term, decoded_record *out)
{
    if (!is_finite(term) || (role != TERM_TOF && term < 0))
        refuse(out, FAULT_TERM, role, as_uint(term), 0);
}

/* Once other files have given it their terms. */
static void check_event(decoded_record *out)
{
    for (int axis = 0; axis < 3; axis++)
        if (!is_finite(out->event.from[axis]) || !is_finite(out->event.to[axis]))
            refuse(out, FAULT_COORDINATE, 0, 0, 0);
    check_term(TERM_TOF, out->event.tof, out);
    check_term(TERM_MULTIPLICATIVE, out->event.multiplicative, out);
    check_term(TERM_ADDITIVE, out->event.additive, out);
}
