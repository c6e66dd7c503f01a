/* The sum of the mu-maps at a point, from the nearest voxel of each. */
static float mu_at(__global const image_geometry *maps, uint map_count, __global const float *mu,
                   float3 point)
{
    float sum = 0;
    for (__global const image_geometry *map = maps; map < maps + map_count; map++) {
        int index = 0;
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++) {
            float at = floor(dot(vload3(0, map->affine_high[axis]), point) +
                             map->affine_high[axis][3] + 0.5f);
            is_inside = is_inside && at >= 0 && at < map->size[axis];
            index += is_inside ? (int)at * map->stride[axis] : 0;
        }
        sum += is_inside ? mu[index] : 0;
        mu += map->size[0] * map->size[1] * map->size[2];
    }
    return sum;
}

/* One voxel of a coarse mu-map: the mean of mu_at over samples^3 points, in a cube of `width`
 * voxels around its centre. It is 0 farther than `radius` from the z axis, and where the mean is
 * below the threshold. */
static float coarse_mu(ulong voxel, coarse_grid grid, float width, int samples, float radius,
                       float threshold, __global const int *maps, uint map_count,
                       __global const float *mu)
{
    const float3 centre = voxel_centre(&grid, voxel);
    if (length(centre.xy) > radius)
        return 0;
    float sum = 0;
    for (int k = 0; k < samples * samples * samples; k++) {
        float3 place = (float3)(k % samples, k / samples % samples, k / samples / samples);
        float3 offset = ((place + 0.5f) / samples - 0.5f) * width * vload3(0, grid.voxel);
        sum += mu_at((__global const image_geometry *)maps, map_count, mu, centre + offset);
    }
    float mean = sum / (samples * samples * samples);
    return mean >= threshold ? mean : 0;
}
