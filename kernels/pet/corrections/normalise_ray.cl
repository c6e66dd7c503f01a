/* Normalises the ray of pair number first + slot, which is drawn again to find its crystals. The
 * ray's multiplier is a coefficient and must stay below COEFFICIENT_LIMIT, so `scale` brings every
 * factor down to 1 or less. */
static ray normalise_ray(ray lor, ulong slot, ulong first, pair_sampling sampling,
                         __global const float4 *crystals, __global const uint2 *pairs,
                         normalisation_settings settings, __global const float4 *faces,
                         __global const float *table, float scale)
{
    uint2 rows;
    if (lor.planes && draw_pair(&sampling, crystals, pairs, first + slot, &rows))
        lor.multiplier *= scale * normalisation(&settings, faces, table, rows, crystals[rows.x].xyz,
                                                crystals[rows.y].xyz);
    return lor;
}
