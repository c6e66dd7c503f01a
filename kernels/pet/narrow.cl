/* Copies a device's sum into 32 bits, and notes among its outcomes if it is over the limit. Each
 * device has a run of `voxels` indices, and the first index of its outcomes tells which. */
void narrow_counts(ulong index, ulong first_outcome, uint voxels, __global ulong *sums, uint limit,
                   __global uint *narrow, __global float *outcomes)
{
    uint voxel = index - (ulong)((uint)first_outcome / (PEAK_SLOTS + 1)) * voxels;
    ulong counts = sums[voxel];
    narrow[voxel] = counts;
    if (counts > limit)
        atomic_xchg(&outcomes[PEAK_SLOTS], -1.f);
}
