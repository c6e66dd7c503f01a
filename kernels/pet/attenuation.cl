/* The chance that both photons get through. The line integral of a sum of mu-maps is the sum of
 * their line integrals, so each map is traced on its own grid and none is resampled. maps holds
 * their lattices. */
INLINE float survival(__global const int *maps, uint map_count, __global const float *mu,
                      float3 from, float3 to)
{
    float chance = 1;
    for (uint k = 0; k < map_count; k++) {
        lattice map = ((__global const lattice *)maps)[k];
        ray lor = ray_between(&map, from, to, 0);
        stack view = lattice_stack(&map, main_axis(lor.planes));
        int2 all = (int2)(0, view.planes);
        float sum = map.form & FORM_SIDDON ? sum_planes(&lor, all, view, mu, FORM_SIDDON)
                                           : sum_planes(&lor, all, view, mu, 0);
        chance *= exp(-0.1f * lor.term * sum);
        mu += map.size[0] * map.size[1] * map.size[2];
    }
    return chance;
}
