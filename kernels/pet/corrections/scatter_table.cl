/* The single scatter on any line, from a table of it for a coarse scanner. That is a cylinder of
 * `rings` rings, with `around` detectors in each. The line is extended or cut to meet the cylinder,
 * and the table is interpolated linearly in the azimuth and the z of both ends. */

/* The four detectors of the coarse scanner around a point on its cylinder, and their bilinear
 * weights. */
typedef struct {
    int detectors[4];
    float weights[4];
} neighbours;

/* z as a real index into `count` even steps along the cylinder. */
static float place_along(const coarse_scanner *scanner, float z, int count)
{
    return clamp((z - scanner->first_z) / scanner->length, 0.f, 1.f) * (count - 1);
}

static void find_neighbours(const coarse_scanner *scanner, float3 at, neighbours *found)
{
    const float turn = (atan2pi(at.y, at.x) / 2 + 1) * scanner->around;
    const float along = place_along(scanner, at.z, scanner->rings);
    const int detector = (int)turn, ring = min((int)along, scanner->rings - 2);
    for (int k = 0; k < 4; k++) {
        found->detectors[k] =
            (ring + k / 2) * scanner->around + (detector + k % 2) % scanner->around;
        found->weights[k] = (k / 2 ? along - ring : 1 - (along - ring)) *
                            (k % 2 ? turn - detector : 1 - (turn - detector));
    }
}

/* In x, the event's normalised single scatter, before the fitted scale. In y, its place among that
 * scale's knots. `middle` is the line's closest point to the z axis, and the line meets the
 * cylinder at middle +- sqrt(reach) * line. */
static float2 look_up(const skl_pet_event *event, const coarse_scanner *scanner,
                      __global const float *table)
{
    const float3 from = first_end(event), line = second_end(event) - from;
    const float square = dot(line.xy, line.xy);
    const float3 middle = from - dot(from.xy, line.xy) / square * line;
    const float reach = (scanner->radius * scanner->radius - dot(middle.xy, middle.xy)) / square;
    if (!(reach > 0 && isfinite(reach + middle.z + line.z) && event->multiplicative > 0))
        return 0;
    neighbours a, b;
    find_neighbours(scanner, middle - sqrt(reach) * line, &a);
    find_neighbours(scanner, middle + sqrt(reach) * line, &b);
    const int count = scanner->rings * scanner->around;
    float sum = 0;
    for (int k = 0; k < 16; k++) {
        const int one = a.detectors[k / 4], other = b.detectors[k % 4];
        sum +=
            a.weights[k / 4] * b.weights[k % 4] * table[max(one, other) * count + min(one, other)];
    }
    return (float2)(sum * event->multiplicative, place_along(scanner, middle.z, scanner->knots));
}
