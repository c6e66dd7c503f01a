/* Draws a scanner's pairs of crystals by their numbers. A crystal is its position and azimuth. */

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

INLINE bool within_limits(const pair_rule *rule, float4 a, float4 b)
{
    float turn = fabs(a.w - b.w);
    return fabs(a.z - b.z) <= rule->max_rise && min(turn, 2 * M_PI_F - turn) >= rule->min_angle;
}

/* False past the end of the sample, and for a candidate that is outside the limits. In a retry, two
 * numbers make two new draws from one run. */
INLINE bool draw_pair(const pair_rule *rule, __global const float4 *crystals,
                      __global const uint2 *pairs, ulong number, uint2 *ends)
{
    ulong run = number, seed = number;
    if (rule->retry_step) {
        run = number / 2 * rule->retry_step +
              mul_hi(scrambled(rule->sample + number / 2), (ulong)rule->retry_step);
        seed = ~number;
    }
    if (run >= rule->sample)
        return false;
    *ends = crystals_of(rule, pairs, sampled_candidate(rule, run, seed));
    return within_limits(rule, crystals[(*ends).x], crystals[(*ends).y]);
}
