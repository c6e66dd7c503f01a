INLINE ulong scrambled(ulong number)
{
    ulong noise = (number + 1) * 0x9e3779b97f4a7c15UL;
    noise = (noise ^ noise >> 32) * 0xd6e8feb86659fd93UL;
    return (noise ^ noise >> 32) * 0xd6e8feb86659fd93UL;
}

/* One random candidate from each of `sample` equal runs: even, yet free of the stripes that a
 * fixed stride would beat out of the crystals' own pattern. */
INLINE ulong sampled_candidate(const pair_rule *rule, ulong run, ulong seed)
{
    if (rule->sample == rule->candidates)
        return run;
    ulong width = ULONG_MAX / rule->sample;
    return mul_hi(run * width + mul_hi(scrambled(seed), width), rule->candidates);
}

/* pairs holds the detector pairs and then the ring pairs. */
INLINE uint2 crystals_of(const pair_rule *rule, __global const uint2 *pairs, ulong candidate)
{
    if (rule->ring_size)
        return pairs[rule->detector_pairs + candidate / rule->detector_pairs] * rule->ring_size +
               pairs[candidate % rule->detector_pairs];
    /* Every crystal with its next, then with its next but one, and so on up to half way round. */
    uint first = candidate % rule->crystals, gap = candidate / rule->crystals + 1;
    return (uint2)(first, (first + gap) % rule->crystals);
}

/* The ray of pair number first + slot, with its amount as its term. A crystal is its position and
 * azimuth. In a retry, two numbers make two new draws from one run, and the second is negative. */
ray ray_of_pair(ulong slot, ulong first, pair_rule rule, __global const float4 *crystals,
                __global const uint2 *pairs, lattice grid, __global const int *maps, uint map_count,
                __global const float *mu)
{
    ulong number = first + slot, run = number, seed = number;
    if (rule.retry_step) {
        run = number / 2 * rule.retry_step +
              mul_hi(scrambled(rule.sample + number / 2), (ulong)rule.retry_step);
        seed = ~number;
    }
    ray lor = {0};
    if (run < rule.sample) {
        uint2 ends = crystals_of(&rule, pairs, sampled_candidate(&rule, run, seed));
        float4 a = crystals[ends.x], b = crystals[ends.y];
        float turn = fabs(a.w - b.w);
        if (fabs(a.z - b.z) <= rule.max_rise && min(turn, 2 * M_PI_F - turn) >= rule.min_angle)
            lor = ray_between(&grid, a.xyz, b.xyz, 0);
        if (lor.planes)
            lor.term =
                min(lor.term * rule.counts_per_mm * survival(maps, map_count, mu, a.xyz, b.xyz),
                    LIGHT_LIMIT - 64);
    }
    lor.term = rule.retry_step && number % 2 ? -lor.term : lor.term;
    return lor;
}
