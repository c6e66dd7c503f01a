/* Whether a slot holds a record of the wanted kind and time. A record's time is that of the last
 * time tag up to it. Records before the file's first tag are at time 0. */
static int is_selected(ulong slot, __global const ulong *part, record_layout layout,
                       record_selection wanted, __global const ulong4 *running_totals)
{
    uint record = (uint)slot % wanted.capacity;
    ulong unused;
    if (record >= part[0] ||
        classify(record_at(part, &layout, record), &layout, &unused) != wanted.kind)
        return 0;
    if (!wanted.has_frame)
        return 1;
    record_totals totals = ((__global const record_totals *)running_totals)[record];
    ulong origin = wanted.frame.counts_from_first_time ? totals.first_time : 1;
    long time = totals.last_time ? (long)(totals.last_time - origin) : 0;
    return time >= wanted.frame.first && time < wanted.frame.end;
}
