/* A sort entry is a key (x) and the slot of a ray (y). This gives an entry its key for the next
 * sort. The entries are cut into runs of `run`, and the run's number leads the key. So the sort
 * keeps each run in its place, and orders it by the feature. If `run` is 0, the entries are new,
 * and all form one run. */
static uint2 next_sort_entry(uint2 entry, ulong index, __global const ray *rays, ulong first,
                             int4 size, int feature, uint run)
{
    uint place = index - first, slot = run ? entry.y : place;
    ray lor = rays[slot];
    return (uint2)((run ? place / run : 0) << FEATURE_KEY_BITS | sort_key_of(&lor, size, feature),
                   slot);
}
