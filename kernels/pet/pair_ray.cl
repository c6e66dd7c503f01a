/* The ray of pair number first + slot, with its amount as its term. The second draw of a retry is
 * negative. */
ray ray_of_pair(ulong slot, ulong first, pair_rule rule, __global const float4 *crystals,
                __global const uint2 *pairs, lattice grid, __global const int *maps, uint map_count,
                __global const float *mu)
{
    ulong number = first + slot;
    uint2 ends;
    ray lor = {0};
    if (draw_pair(&rule, crystals, pairs, number, &ends)) {
        float3 a = crystals[ends.x].xyz, b = crystals[ends.y].xyz;
        lor = ray_between(&grid, a, b, 0);
        if (lor.planes)
            lor.term = min(lor.term * rule.counts_per_mm * survival(maps, map_count, mu, a, b),
                           LIGHT_LIMIT - 64);
    }
    lor.term = rule.retry_step && number % 2 ? -lor.term : lor.term;
    return lor;
}
