/* Copies one of a device's 64-bit sums into 32 bits. If the sum is over the limit, it sets z of the
 * device's first statistic, and the host then merges the 64-bit sums.
 *
 * The indices run over the voxels once for each device. first_statistic, the global index of this
 * device's first statistic, tells which device this is. */
static void copy_to_32_bits(ulong index, ulong first_statistic, uint voxels, __global ulong *sums,
                            uint limit, __global uint *sums32, __global float4 *statistics)
{
    uint voxel = index - (ulong)((uint)first_statistic / STATISTICS_SLOTS) * voxels;
    ulong sum = sums[voxel];
    sums32[voxel] = sum;
    if (sum > limit)
        atomic_xchg((__global float *)statistics + 2, 1.f);
}
