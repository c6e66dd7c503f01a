/* Whether a slot holds a record of the wanted kind and time. A record's time is the last one
 * written up to it. Before the first, it is 0 as the frame counts. */
int is_selected(ulong slot, __global const ulong *part, record_layout layout,
                record_selection wanted, __global const ulong4 *tallies)
{
    uint record = (uint)slot % wanted.capacity;
    ulong unused;
    if (record >= part[0] ||
        classify(record_at(part, &layout, record), &layout, &unused) != wanted.kind)
        return 0;
    if (!wanted.has_frame)
        return 1;
    record_tally tally = ((__global const record_tally *)tallies)[record];
    ulong origin = wanted.frame.counts_from_first_time ? tally.first_time : 1;
    long time = tally.last_time ? (long)(tally.last_time - origin) : 0;
    return time >= wanted.frame.first && time < wanted.frame.end;
}
