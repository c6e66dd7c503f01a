/* The single scatter between two detectors: a sum over the scatter points, always in the same
 * order. `paths` comes from scatter_path.cl, and has a path from each point to each detector.
 *
 * Two photons are emitted anywhere on one of a point's two paths. One goes straight to that path's
 * detector. The other is scattered at the point, loses energy, and is attenuated q times as
 * strongly on the other path. `by_angle` has what depends on the scattering angle alone, at even
 * steps of its cosine from -1 to 1: in x the chance of that angle times the chance of detection,
 * and in y that q.
 *
 * The sum is divided by the solid angle of an unscattered pair, cosines / distance^2, which puts it
 * in the units of a line integral of the activity. */
static float single_scatter(ulong index, __global const float *detectors, uint count,
                            __global const float8 *paths, uint point_count,
                            __global const float2 *by_angle, int steps)
{
    const uint first = index / count, second = index % count;
    const float3 from = vload3(first, detectors), to = vload3(second, detectors);
    const float3 line = normalize(to - from);
    const float cosines = fabs(dot(line.xy, normalize(from.xy)) * dot(line.xy, normalize(to.xy)));
    if (second >= first || !(cosines > 1e-3f))
        return 0;

    float sum = 0;
    for (ulong point = 0; point < point_count; point++) {
        const float8 a = paths[first * (ulong)point_count + point];
        const float8 b = paths[second * (ulong)point_count + point];
        const float place = (1 - (a.s0 * b.s0 + a.s1 * b.s1 + a.s2 * b.s2)) * (0.5f * steps);
        const int step = clamp((int)place, 0, steps - 1);
        const float2 below = by_angle[step], above = by_angle[step + 1];
        if (above.x == 0 && below.x == 0)
            continue;
        const float2 turn = below + (above - below) * (place - step);
        sum += a.s6 * turn.x * a.s3 * b.s3 *
               (a.s5 * exp(-a.s4 - turn.y * b.s4) + b.s5 * exp(-b.s4 - turn.y * a.s4));
    }
    return sum * dot(to - from, to - from) / cosines;
}
