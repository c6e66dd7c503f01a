/* A pair's normalisation. `faces` has each crystal's normal (xyz) and efficiency (w). `table` is an
 * mMR's file or a factor for each pair, as the settings say. */

enum { MMR_VIEWS = 252, MMR_BINS = 344, MMR_BLOCK = 9 };

/* The file is indexed as a sinogram is: by a radial bin and by one of 252 views, which cover half a
 * turn. So for one of the two orders of the detectors, the view comes out as 252 or more, and the
 * caller must swap them. */
static int2 mmr_bin_and_view(int first, int second)
{
    int bin = (first - second + MMR_DETECTORS) % MMR_DETECTORS - MMR_VIEWS;
    return (int2)(bin, (first - (bin >> 1) + MMR_DETECTORS) % MMR_DETECTORS);
}

/* The index of two rings' axial factor. Those are stored for span 11, which joins ring differences
 * in groups of 11. The groups come in the order 0, -1, +1, -2 and so on, and each has a plane for
 * every sum of two rings that it can reach. */
static int mmr_plane(int2 rings)
{
    int difference = rings.y - rings.x, group = ((int)abs(difference) + 5) / 11;
    int first = 0, planes = 127;
    for (int passed = 1; passed <= group; passed++) {
        first += passed == 1 ? planes : 2 * planes;
        planes = 127 - 2 * (11 * passed - 5);
    }
    first += group > 0 && difference > 0 ? planes : 0;
    return first + rings.x + rings.y - max(11 * group - 5, 0);
}

/* The file's efficiencies start at a ring's second detector. */
static float mmr_efficiency(__global const float *file, int ring, int detector)
{
    if (detector % MMR_BLOCK == 0) /* a gap */
        return 0;
    return file[MMR_EFFICIENCIES + ring * MMR_DETECTORS + detector - 1];
}

/* Geometry times crystal interference times both efficiencies, over the axial factor. It is 0 for a
 * pair that the mMR does not record. */
static float mmr_factor(__global const float *file, uint2 rows)
{
    int2 rings = convert_int2(rows / MMR_DETECTORS), detectors = convert_int2(rows % MMR_DETECTORS);
    int2 place = mmr_bin_and_view(detectors.x, detectors.y);
    if (place.y >= MMR_VIEWS) {
        rings = rings.yx;
        detectors = detectors.yx;
        place = mmr_bin_and_view(detectors.x, detectors.y);
    }
    int bin = place.x + MMR_BINS / 2;
    if (bin < 0 || bin >= MMR_BINS || abs(rings.y - rings.x) > 60)
        return 0;
    return file[MMR_GEOMETRY + (rings.x + rings.y) * MMR_BINS + bin] *
           file[MMR_INTERFERENCE + bin * MMR_BLOCK + place.y % MMR_BLOCK] *
           mmr_efficiency(file, rings.x, detectors.x) * mmr_efficiency(file, rings.y, detectors.y) /
           file[MMR_AXIAL + mmr_plane(rings)];
}

static float listed_factor(__global const float *table, uint2 rows)
{
    ulong a = max(rows.x, rows.y), b = min(rows.x, rows.y);
    return a > b ? table[a * (a - 1) / 2 + b] : 0;
}

/* Stands in for the face of a crystal that is not known: a radial normal, and an efficiency of
 * 1. */
static float4 facing_the_axis(float3 at)
{
    float radius = sqrt(at.x * at.x + at.y * at.y);
    return (float4)(radius > 0 ? at.xy / radius : (float2)(0), 0, 1);
}

static float normalisation(const normalisation_settings *settings, __global const float4 *faces,
                           __global const float *table, uint2 rows, float3 from, float3 to)
{
    bool is_known = rows.x < settings->crystals && rows.y < settings->crystals;
    if (!is_known && settings->needs_crystals)
        return 0;
    float4 a = is_known ? faces[rows.x] : facing_the_axis(from);
    float4 b = is_known ? faces[rows.y] : facing_the_axis(to);
    float factor = a.w * b.w;
    if (settings->is_mmr)
        factor *= mmr_factor(table, rows);
    if (settings->has_pair_factors)
        factor *= listed_factor(table, rows);
    if (settings->diameter > 0) {
        float3 line = (to - from) / settings->diameter;
        float square = dot(line, line), cosines = fabs(dot(a.xyz, line) * dot(b.xyz, line));
        factor *= cosines > 0 ? min(cosines / square / square, settings->max_solid_angle) : 0;
    }
    return factor;
}
