/* Copies a device's sums into 32 bits, and sets a peak if one is over the limit. */
__kernel void narrow_sums(__global ulong *sums, uint voxels, uint limit, __global uint *narrow,
                          __global uint *peaks)
{
    size_t voxel = get_global_id(0);
    if (voxel >= voxels)
        return;
    narrow[voxel] = sums[voxel];
    if (sums[voxel] > limit)
        atomic_or(&peaks[voxel % PEAK_SLOTS], 1);
}
