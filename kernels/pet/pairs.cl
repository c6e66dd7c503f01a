/* Draws pairs of a scanner's crystals. A draw depends on its number alone, so any device can make
 * any of them. A crystal is a float4: its position and its azimuth. */

INLINE ulong hash_of(ulong number)
{
    ulong noise = (number + 1) * 0x9e3779b97f4a7c15UL;
    noise = (noise ^ noise >> 32) * 0xd6e8feb86659fd93UL;
    return (noise ^ noise >> 32) * 0xd6e8feb86659fd93UL;
}

/* Stratified sampling: the candidates are cut into `sample` equal strata, and one is drawn at
 * random from each. That covers them as evenly as a fixed stride would, but a stride would beat
 * against the crystals' own pattern and leave stripes. The draw is a 64-bit fraction of all
 * candidates. */
INLINE ulong sampled_candidate(const pair_sampling *sampling, ulong stratum, ulong seed)
{
    if (sampling->sample == sampling->candidates)
        return stratum;
    ulong width = ULONG_MAX / sampling->sample;
    return mul_hi(stratum * width + mul_hi(hash_of(seed), width), sampling->candidates);
}

/* The rows of a candidate's two crystals. `pairs` holds the detector pairs, and then the ring
 * pairs. */
INLINE uint2 crystals_of(const pair_sampling *sampling, __global const uint2 *pairs,
                         ulong candidate)
{
    if (sampling->ring_size)
        return pairs[sampling->detector_pairs + candidate / sampling->detector_pairs] *
                   sampling->ring_size +
               pairs[candidate % sampling->detector_pairs];
    /* Every crystal with its next, then with its next but one, and so on up to half way round. */
    uint first = candidate % sampling->crystals, gap = candidate / sampling->crystals + 1;
    return (uint2)(first, (first + gap) % sampling->crystals);
}

INLINE bool within_limits(const pair_sampling *sampling, float4 a, float4 b)
{
    float turn = fabs(a.w - b.w);
    return fabs(a.z - b.z) <= sampling->max_axial_difference &&
           min(turn, 2 * M_PI_F - turn) >= sampling->min_angle;
}

/* False past the end of the sample, and for a candidate that is outside the limits. With a
 * redraw_step, numbers 2k and 2k + 1 are two new draws from one stratum, which is picked at random
 * from the k-th redraw_step of them. */
INLINE bool draw_pair(const pair_sampling *sampling, __global const float4 *crystals,
                      __global const uint2 *pairs, ulong number, uint2 *ends)
{
    ulong stratum = number, seed = number;
    if (sampling->redraw_step) {
        stratum = number / 2 * sampling->redraw_step +
                  mul_hi(hash_of(sampling->sample + number / 2), (ulong)sampling->redraw_step);
        seed = ~number;
    }
    if (stratum >= sampling->sample)
        return false;
    *ends = crystals_of(sampling, pairs, sampled_candidate(sampling, stratum, seed));
    return within_limits(sampling, crystals[(*ends).x], crystals[(*ends).y]);
}
