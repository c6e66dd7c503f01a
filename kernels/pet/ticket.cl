/* A ticket is a sort key and the slot of a ray. Sorting by the new keys keeps each run of tickets
 * in its place, and orders it by the feature. A run of 0 issues the first tickets. */
uint2 next_ticket(uint2 ticket, ulong index, __global const ray *rays, ulong first, int4 size,
                  int feature, uint run)
{
    uint place = index - first, slot = run ? ticket.y : place;
    ray lor = rays[slot];
    return (uint2)((run ? place / run : 0) << 14 | order_of(&lor, size, feature), slot);
}
