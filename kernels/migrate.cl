/* Migration: finds the device that owns the index that f gives each element, or `devices` if none
 * does. `ends` has the end of each device's part. A negative index converts to 2^63 or more, which
 * is past every end. */
__kernel void skl_find_owners(SKL_PARAMETERS __global const ulong *ends, uint devices,
                              __global uint *owners, ulong count)
{
    SKL_BIND
    const ulong skl_i = get_global_id(0);
    if (skl_i >= count)
        return;
    const ulong index = SKL_F(SKL_DIRECTLY, SKL_X(SKL_DIRECTLY));
    SKL_BISECT(owner, devices, ends[skl_k] > index)
    owners[skl_i] = owner;
}
