/* Decodes the record in a slot, which is the position-th that was selected from its chunk.
 *
 * `outcomes` is this device's decode_outcome. A bad record's place in the output holds its
 * record_fault instead of an event, for the host to fetch. Events that belong to the sample are
 * also copied to `sample`, in any order. */
static skl_pet_event
decode_event(ulong slot, ulong position, __global uint2 *rows, __global const ulong *part,
             record_layout layout, record_selection wanted, __global const ulong4 *running_totals,
             scanner_sizes sizes, __global const float *crystals, __global const uint *sinogram,
             __global const uint *ring_pairs, __global const ulong *addresses, real duration,
             real tof_range, real mm_per_ps, __global const float *tof,
             __global const float *multiplicative, __global const float *additive, ulong first_row,
             __global uint2 *outcomes, __global skl_pet_event *sample,
             __global uint *sample_positions)
{
    layout.encoding = ENCODING; /* a constant, so that the other decoders are not compiled */
    uint record = (uint)slot % wanted.capacity;
    scanner_tables scanner = {sizes, crystals, sinogram, ring_pairs, addresses};
    castor_units units = {duration, tof_range, mm_per_ps};
    decoded_record out = decode_record(record_at(part, &layout, record), &layout, &scanner, units);

    /* Without a frame, every record of the kind was selected. */
    ulong number = position;
    if (wanted.has_frame) {
        __global const record_totals *totals =
            (__global const record_totals *)running_totals + record;
        number = (wanted.kind == RECORD_PROMPT ? totals->prompts : totals->delayed) - 1;
    }
    if (wanted.has_column[TERM_TOF])
        out.event.tof = tof[number - first_row];
    if (wanted.has_column[TERM_MULTIPLICATIVE])
        out.event.multiplicative = multiplicative[number - first_row];
    if (wanted.has_column[TERM_ADDITIVE])
        out.event.additive = additive[number - first_row];
    check_event(&out);
    if (wanted.flips_tof)
        out.event.tof = -out.event.tof;
    *rows = (uint2)(out.rows[0], out.rows[1]);

    __global decode_outcome *outcome = (__global decode_outcome *)outcomes;
    if (out.fault.cause != FAULT_NONE) {
        union {
            skl_pet_event event;
            record_fault fault;
        } shared = {out.event};
        shared.fault = out.fault;
        shared.fault.number = (uint)number;
        atomic_min(&outcome->first_bad, (uint)position);
        return shared.event;
    }
    if (wanted.is_sampled && (wanted.first_index + position) * SAMPLE_STEP <= wanted.sample_limit) {
        uint place = atomic_inc(&outcome->sample_count);
        sample[place] = out.event;
        sample_positions[place] = (uint)position;
    }
    return out.event;
}
