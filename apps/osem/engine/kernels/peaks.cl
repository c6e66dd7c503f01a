/* Starts a device's outcome with the greatest of its peaks, and clears them. It is one work-group.
 */
__kernel void join_peaks(__global uint *peaks, uint unread, __global outcome *own)
{
    __local uint of_group;
    if (get_local_id(0) == 0)
        of_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint greatest = 0;
    for (uint slot = get_local_id(0); slot < PEAK_SLOTS; slot += get_local_size(0)) {
        greatest = max(greatest, peaks[slot]);
        peaks[slot] = 0;
    }
    atomic_max(&of_group, greatest);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        *own = (outcome){.peak = of_group, .unread = unread};
}
