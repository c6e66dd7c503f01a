/* The record_totals of two runs of records, of which `a` comes first: the counts add up, the first
 * time is the earlier run's if it has one, and the last time is the later run's if it has one. That
 * is associative, so a scan can use it. */
static ulong4 join_totals(ulong4 a, ulong4 b)
{
    return (ulong4)(a.x + b.x, a.y + b.y, a.z ? a.z : b.z, b.w ? b.w : a.w);
}
