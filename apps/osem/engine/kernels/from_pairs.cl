/* One random candidate from each of `sample` equal runs: even, yet free of the stripes that a
 * fixed stride would beat out of the crystals' own pattern. */
INLINE ulong sampled_candidate(const pairing *rule, ulong run)
{
    if (rule->sample == rule->candidates)
        return run;
    ulong noise = (run + 1) * 0x9e3779b97f4a7c15UL;
    noise = (noise ^ noise >> 32) * 0xd6e8feb86659fd93UL;
    noise = (noise ^ noise >> 32) * 0xd6e8feb86659fd93UL;
    ulong width = ULONG_MAX / rule->sample;
    return mul_hi(run * width + mul_hi(noise, width), rule->candidates);
}

/* pairs holds the detector pairs and then the ring pairs. */
INLINE uint2 crystals_of(const pairing *rule, __global const uint2 *pairs, ulong candidate)
{
    if (rule->ring_size)
        return pairs[rule->detector_pairs + candidate / rule->detector_pairs] * rule->ring_size +
               pairs[candidate % rule->detector_pairs];
    /* Every crystal with its next, then with its next but one, and so on up to half way round. */
    uint first = candidate % rule->crystals, gap = candidate / rule->crystals + 1;
    return (uint2)(first, (first + gap) % rule->crystals);
}

/* Makes the lines of the sample from `done` on, with their amounts as terms. A crystal is its
 * position and azimuth. */
__kernel void lines_from_pairs(pairing rule, __global const float4 *crystals,
                               __global const uint2 *pairs, ulong done, lattice grid,
                               __global const lattice *maps, uint map_count,
                               __global const float *mu, __global line *lines, ulong first)
{
    ulong run = done + first + get_global_id(0);
    line lor = {0};
    if (run < rule.sample) {
        uint2 ends = crystals_of(&rule, pairs, sampled_candidate(&rule, run));
        float4 a = crystals[ends.x], b = crystals[ends.y];
        float turn = fabs(a.w - b.w);
        if (fabs(a.z - b.z) <= rule.max_rise && min(turn, 2 * M_PI_F - turn) >= rule.min_angle)
            lor = aim(&grid, a.xyz, b.xyz, 0);
        if (lor.planes)
            lor.term = min(lor.term * rule.per_mm * survival(maps, map_count, mu, a.xyz, b.xyz),
                           LIGHT_LIMIT);
    }
    lines[get_global_id(0)] = lor;
}
