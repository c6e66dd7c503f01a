/* The ray of pair number first + slot, for a sensitivity. Its multiplier is its coefficient in the
 * back projection, kept to the largest float below COEFFICIENT_LIMIT. When the sampling error is
 * estimated, the second of each two draws is subtracted: see lib/pet/sensitivity.c. */
static ray ray_of_pair(ulong slot, ulong first, pair_sampling sampling,
                       __global const float4 *crystals, __global const uint2 *pairs,
                       image_geometry grid, __global const int *maps, uint map_count,
                       __global const float *mu)
{
    ulong number = first + slot;
    uint2 ends;
    ray lor = {0};
    if (draw_pair(&sampling, crystals, pairs, number, &ends)) {
        float3 a = crystals[ends.x].xyz, b = crystals[ends.y].xyz;
        lor = ray_between(&grid, a, b, 0);
        if (lor.planes)
            lor.multiplier = min(lor.multiplier * sampling.units_per_mm *
                                     attenuation_factor(maps, map_count, mu, a, b),
                                 COEFFICIENT_LIMIT - 64);
    }
    lor.multiplier = sampling.redraw_step && number % 2 ? -lor.multiplier : lor.multiplier;
    return lor;
}
