/* For a scanner of rings, a crystal's partners are summed in two steps: around each ring, and then
 * along the axis. Both are this function, on the singles as a matrix [ring][detector].
 *
 * `links` is a square matrix for the axis that is summed. Its x says whether a pair has the row as
 * its first member and the column as its second, and its y the reverse. The two halves of the sum
 * stay apart, since a detector pair goes with a ring pair first with first. */
float2 sum_partners(ulong crystal, __global const float2 *values, __global const float2 *links,
                    uint count, uint stride)
{
    uint own = (uint)crystal / stride % count;
    values += crystal - own * stride;
    links += (ulong)own * count;
    float2 sum = 0;
    for (uint other = 0; other < count; other++)
        sum += links[other] * values[other * stride];
    return sum;
}
