/* The chance that both photons of a line get through: exp(-integral of mu). The line integral of a
 * sum of mu-maps is the sum of their line integrals, so each map is traced on its own grid and none
 * is resampled. `maps` holds an image_geometry for each, and `mu` their values, one map after
 * another. mu is in 1/cm and lengths are in mm, hence the 0.1. */
INLINE float attenuation_factor(__global const int *maps, uint map_count, __global const float *mu,
                                float3 from, float3 to)
{
    float chance = 1;
    for (uint k = 0; k < map_count; k++) {
        image_geometry map = ((__global const image_geometry *)maps)[k];
        ray lor = ray_between(&map, from, to, 0);
        plane_stack stack = geometry_stack(&map, main_axis(lor.planes));
        int2 all = (int2)(0, stack.planes);
        float sum = map.weighting & WEIGHTING_SIDDON
                        ? sum_planes(&lor, all, stack, mu, WEIGHTING_SIDDON)
                        : sum_planes(&lor, all, stack, mu, 0);
        chance *= exp(-0.1f * lor.multiplier * sum);
        mu += map.size[0] * map.size[1] * map.size[2];
    }
    return chance;
}
