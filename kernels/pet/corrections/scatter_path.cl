/* What single scatter needs of the path from one scatter point to one detector, which faces the z
 * axis. Element detector * point_count + point has:
 *
 *     s012   the direction from the point to the detector
 *     s3     cos(t) / distance^2, with t the angle at the detector
 *     s4     M, the line integral of mu
 *     s5     F, the line integral of the activity
 *     s6     the point's mu in 1/mm, times its volume */
static float8 scatter_path(ulong index, __global const ulong *points, uint point_count,
                           __global const float *detectors, coarse_grid grid,
                           __global const float *mu, __global const float *activity)
{
    const ulong voxel = points[index % point_count];
    const float3 from = voxel_centre(&grid, voxel), to = vload3(index / point_count, detectors);
    const float reach = distance(from, to), radius = length(to.xy);
    if (!(reach > 0 && radius > 0))
        return 0;
    const float3 direction = (to - from) / reach;
    const float2 sums = integrate(&grid, mu, activity, from, to);
    const float volume = grid.voxel[0] * grid.voxel[1] * grid.voxel[2];
    return (float8)(direction, fabs(dot(direction.xy, to.xy)) / (radius * reach * reach),
                    0.1f * sums.x, sums.y, 0.1f * mu[voxel] * volume, 0);
}
