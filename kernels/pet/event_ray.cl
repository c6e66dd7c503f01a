/* The ray's term is b / m in units of its weights: dividing by m, and by what the weights lack to
 * be a_ij, leaves an event's ratio as it is. Only events whose index is `residue` mod stride are
 * wanted. */
ray ray_of_event(skl_pet_event event, ulong index, uint residue, uint stride, lattice grid,
                 __global const int *maps, uint map_count, __global const float *mu)
{
    const ray miss = {0};
    float m = event.multiplicative, b = event.additive;
    if ((stride > 1 && index % stride != residue) || !(b >= 0 && isfinite(b) && isfinite(m)))
        return miss;
    float3 from = (float3)(event.from[0], event.from[1], event.from[2]);
    float3 to = (float3)(event.to[0], event.to[1], event.to[2]);
    ray lor = ray_between(&grid, from, to, event.tof);
    /* Without b, any m but 0 cancels. */
    if (b > 0 && lor.planes)
        m *= survival(maps, map_count, mu, from, to);
    if (!(m > 0 && lor.planes))
        return miss;
    lor.term = b / m / lor.term;
    return lor;
}
