/* Copies a device's sums into 32 bits, and notes if one is over the limit. A work-item loads
 * four at once, which keeps a GPU's memory busy. */
__kernel void narrow_sums(__global ulong *sums, uint voxels, uint limit, __global uint *narrow,
                          __global outcome *own)
{
    size_t first = get_global_id(0) * 4;
    ulong greatest = 0;
    if (first + 4 <= voxels) {
        ulong4 wide = ((__global const ulong4 *)sums)[get_global_id(0)];
        ((__global uint4 *)narrow)[get_global_id(0)] = convert_uint4(wide);
        greatest = max(max(wide.x, wide.y), max(wide.z, wide.w));
    } else {
        for (size_t voxel = first; voxel < voxels; voxel++) {
            narrow[voxel] = sums[voxel];
            greatest = max(greatest, sums[voxel]);
        }
    }
    if (greatest > limit)
        atomic_or(&own->too_wide, 1);
}
