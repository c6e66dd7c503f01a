/* For the ray of pair number first + slot. Its term may not grow, so the factor is scaled down. */
ray normalise_ray(ray lor, ulong slot, ulong first, pair_rule drawn,
                  __global const float4 *crystals, __global const uint2 *pairs,
                  normalisation_rule rule, __global const float4 *faces,
                  __global const float *table, float scale)
{
    uint2 rows;
    if (lor.planes && draw_pair(&drawn, crystals, pairs, first + slot, &rows))
        lor.term *= scale * normalisation(&rule, faces, table, rows, crystals[rows.x].xyz,
                                          crystals[rows.y].xyz);
    return lor;
}
