/* Copies every stride-th ray of a chunk into a batch: see batch_select in lib/pet/batch.h. This
 * device holds `held` rays of the chunk, from the global index `first`. `offset` is the first of
 * them whose global index is `residue` mod stride. */
__kernel void select_rays(__global const skl_pet_ray *chunk, ulong first, ulong held, uint residue,
                          uint stride, ulong skipped, uint count, __global skl_pet_ray *rays,
                          uint first_slot)
{
    uint i = get_global_id(0);
    if (i >= count)
        return;
    ulong offset = ((ulong)residue + stride - first % stride) % stride;
    ulong index = offset + (skipped + i) * stride;
    skl_pet_ray lor = {0};
    if (index < held)
        lor = chunk[index];
    rays[first_slot + i] = lor;
}
