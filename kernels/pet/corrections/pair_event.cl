/* The event of the pair with this number. Its factor is 0 if the scanner has no such pair. */
static skl_pet_event event_of_pair(ulong number, __global uint2 *rows, pair_sampling sampling,
                                   __global const float4 *crystals, __global const uint2 *pairs)
{
    uint2 ends = 0;
    bool is_drawn = draw_pair(&sampling, crystals, pairs, number, &ends);
    float4 a = crystals[ends.x], b = crystals[ends.y];
    skl_pet_event event = {{a.x, a.y, a.z}, {b.x, b.y, b.z}, 0, is_drawn, 0};
    *rows = ends;
    return event;
}
