/* A ticket is a sort key and the index of a line. Sorting by the new keys keeps each run of
 * tickets in its place, and orders it by the feature. A run of 0 issues the first tickets. */
__kernel void write_tickets(__global const line *lines, lattice grid, int feature, uint run,
                            __global uint2 *tickets)
{
    uint place = get_global_id(0), index = run ? tickets[place].y : place;
    line lor = lines[index];
    uint key = order_of(&lor, &grid, feature);
    tickets[place] = (uint2)((run ? place / run : 0) << 14 | key, index);
}
