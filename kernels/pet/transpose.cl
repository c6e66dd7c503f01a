/* A voxel of the image that has the first and the last axis of `from` exchanged. The extents are
 * those of `from`, whose first axis is the fastest. */
static float transpose_voxel(ulong index, __global const float *from, uint first, uint middle,
                             uint last)
{
    uint voxel = index, k = voxel % last, j = voxel / last % middle, i = voxel / last / middle;
    return from[(k * middle + j) * first + i];
}
