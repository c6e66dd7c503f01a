/* The record_totals of one slot alone, as a ulong4. Slot 0 also carries the times of earlier chunks
 * into the scan. */
static ulong4 totals_of_record(ulong slot, __global const ulong *part, record_layout layout,
                               uint capacity, ulong first_time, ulong last_time)
{
    uint record = (uint)slot % capacity;
    ulong time = 0;
    record_kind kind = RECORD_OTHER;
    if (record < part[0])
        kind = classify(record_at(part, &layout, record), &layout, &time);
    return (ulong4)(kind == RECORD_PROMPT, kind == RECORD_DELAYED,
                    slot == 0 && first_time ? first_time : time,
                    slot == 0 && !time ? last_time : time);
}
