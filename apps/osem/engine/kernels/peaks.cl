/* Gives a device's outcome the greatest of its peaks, and clears them. */
__kernel void join_peaks(__global uint *peaks, uint unread, __global outcome *own)
{
    uint greatest = 0;
    for (uint slot = get_global_id(0); slot < PEAK_SLOTS; slot += get_global_size(0)) {
        greatest = max(greatest, peaks[slot]);
        peaks[slot] = 0;
    }
    atomic_max(&own->peak, greatest);
    if (get_global_id(0) == 0)
        own->unread = unread;
}
