/* The record_tally of two runs of records, of which `a` comes first. */
ulong4 join_tallies(ulong4 a, ulong4 b)
{
    return (ulong4)(a.x + b.x, a.y + b.y, a.z ? a.z : b.z, b.w ? b.w : a.w);
}
