/* Copies a device's sum into 32 bits, and notes among its outcomes if it is over the limit. Each
 * device has a run of `voxels` indices, and the first index of its outcomes tells which. */
void narrow_counts(ulong index, ulong first_outcome, uint voxels, __global ulong *sums, uint limit,
                   __global uint *narrow, __global float4 *outcomes)
{
    uint voxel = index - (ulong)((uint)first_outcome / OUTCOME_SLOTS) * voxels;
    ulong counts = sums[voxel];
    narrow[voxel] = counts;
    if (counts > limit)
        atomic_xchg((__global float *)outcomes + 2, 1.f);
}
