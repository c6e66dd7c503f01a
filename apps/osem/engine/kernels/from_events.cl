/* Makes `count` lines from every stride-th of a device's events. Global indices from `end` on
 * hold no event. With for_update, a line's term is b / m in units of its weights. */
__kernel void lines_from_events(__global const engine_event *events, ulong first, ulong held,
                                ulong end, uint offset, uint stride, uint count, lattice grid,
                                __global const lattice *maps, uint map_count,
                                __global const float *mu, int for_update, __global line *lines,
                                uint first_slot)
{
    uint i = get_global_id(0);
    if (i >= count)
        return;
    ulong index = offset + (ulong)i * stride;
    line lor = {0};
    if (index < held && first + index < end) {
        engine_event event = events[index];
        float3 from = (float3)(event.from[0], event.from[1], event.from[2]);
        float3 to = (float3)(event.to[0], event.to[1], event.to[2]);
        lor = aim(&grid, from, to, event.tof);
        if (for_update) {
            /* Without b, any m but 0 cancels. */
            float m = event.multiplicative;
            if (event.additive > 0 && lor.planes)
                m *= survival(maps, map_count, mu, from, to);
            if (m > 0 && lor.planes)
                lor.term = event.additive / m / lor.term;
            else
                lor.planes = 0;
        }
    }
    lines[first_slot + i] = lor;
}
