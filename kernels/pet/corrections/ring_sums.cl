/* For the fit of randoms: sums the singles of all crystals that can pair with one. In a scanner of
 * rings, those are every allowed detector in every allowed ring, so the sum separates into two
 * steps: around each ring, and then along the axis. Both are this function, on `values` as a matrix
 * [ring][detector]. The axis that is summed has `count` elements, `stride` apart.
 *
 * `links` is a count x count matrix. Its x is the number of listed pairs with the row as their
 * first member and the column as their second, and its y the reverse. A detector pair goes with a
 * ring pair first with first, so the two cases are summed apart, in x and y, until both steps are
 * done. */
static float2 sum_partners(ulong crystal, __global const float2 *values,
                           __global const float2 *links, uint count, uint stride)
{
    uint own = (uint)crystal / stride % count;
    values += crystal - own * stride;
    links += (ulong)own * count;
    float2 sum = 0;
    for (uint other = 0; other < count; other++)
        sum += links[other] * values[other * stride];
    return sum;
}
