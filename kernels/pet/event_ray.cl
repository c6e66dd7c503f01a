/* The ray of an event. It is a miss if the event's index is not `residue` mod stride, or if its
 * terms are not valid.
 *
 * With m its multiplicative and b its additive term, OSEM back-projects m a_ij / (m sum_k a_ik x_k
 * + b). Here a_ij = s w_ij, where w are the ray's weights and s is its multiplier.
 * Dividing above and below by m s leaves w_ij / (sum_k w_ik x_k + b / (m s)). So the ray needs only
 * b / (m s), which is the additive term in the units of its weights. */
static ray ray_of_event(skl_pet_event event, ulong index, uint residue, uint stride,
                        image_geometry grid, __global const int *maps, uint map_count,
                        __global const float *mu)
{
    const ray miss = {0};
    float m = event.multiplicative, b = event.additive;
    if ((stride > 1 && index % stride != residue) || !(b >= 0 && isfinite(b) && isfinite(m)))
        return miss;
    float3 from = (float3)(event.from[0], event.from[1], event.from[2]);
    float3 to = (float3)(event.to[0], event.to[1], event.to[2]);
    ray lor = ray_between(&grid, from, to, event.tof);
    /* If b is 0, any m but 0 cancels, and the attenuation need not be traced. */
    if (b > 0 && lor.planes)
        m *= attenuation_factor(maps, map_count, mu, from, to);
    if (!(m > 0 && lor.planes))
        return miss;
    set_additive_term(&lor, b / m / lor.multiplier);
    return lor;
}
