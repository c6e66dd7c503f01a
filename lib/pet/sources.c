#include "pet/sources.h"

#include "pet/constants.cl.h"
#include "pet/records.h"

#include <stdio.h>

#include "kernels/pet/attenuation.cl.h"
#include "kernels/pet/blur.cl.h"
#include "kernels/pet/boxes.cl.h"
#include "kernels/pet/corrections/coarse_grid.cl.h"
#include "kernels/pet/corrections/coarse_mu.cl.h"
#include "kernels/pet/corrections/ends.cl.h"
#include "kernels/pet/corrections/normalisation.cl.h"
#include "kernels/pet/corrections/normalise_event.cl.h"
#include "kernels/pet/corrections/normalise_ray.cl.h"
#include "kernels/pet/corrections/pair_event.cl.h"
#include "kernels/pet/corrections/ring_sums.cl.h"
#include "kernels/pet/corrections/scatter_path.cl.h"
#include "kernels/pet/corrections/scatter_scales.cl.h"
#include "kernels/pet/corrections/scatter_sums.cl.h"
#include "kernels/pet/corrections/scatter_table.cl.h"
#include "kernels/pet/corrections/single_scatter.cl.h"
#include "kernels/pet/event_coefficient.cl.h"
#include "kernels/pet/event_ray.cl.h"
#include "kernels/pet/geometry.cl.h"
#include "kernels/pet/line_ray.cl.h"
#include "kernels/pet/loop_back.cl.h"
#include "kernels/pet/loop_forward.cl.h"
#include "kernels/pet/order.cl.h"
#include "kernels/pet/pair_ray.cl.h"
#include "kernels/pet/pairs.cl.h"
#include "kernels/pet/select_rays.cl.h"
#include "kernels/pet/sort_entry.cl.h"
#include "kernels/pet/sums32.cl.h"
#include "kernels/pet/tile.cl.h"
#include "kernels/pet/tile_back.cl.h"
#include "kernels/pet/tile_forward.cl.h"
#include "kernels/pet/total.cl.h"
#include "kernels/pet/trace.cl.h"
#include "kernels/pet/transpose.cl.h"
#include "kernels/pet/update.cl.h"
#include "kernels/pet/value_coefficient.cl.h"

enum { MAX_PIECES = 7 };

#define GEOMETRY trace_cl, image_geometry_skl_source, geometry_cl
#define TILES trace_cl, bounding_box_skl_source, tile_cl
#define PAIRS pair_sampling_skl_source, pairs_cl
#define NORMALISATION normalisation_settings_skl_source, normalisation_cl
#define COARSE_GRID coarse_grid_skl_source, coarse_grid_cl
#define SCATTER_TABLE coarse_scanner_skl_source, ends_cl, scatter_table_cl

/* For a model without mu-maps. The code that traces them would take most of the time of a build. */
static const char no_attenuation[] =
    "#define attenuation_factor(maps, map_count, mu, from, to) 1.f";

/* A source is constants.cl, the macros of write_macros, and then its pieces, one after another.
 * Long functions are static, or the compiler would make a second copy of each that nothing calls.
 */
static const struct {
    const char *pieces[MAX_PIECES];
    const char *identity;
} sources[KERNEL_COUNT] = {
    [RAY_OF_LINE] = {.pieces = {GEOMETRY, line_ray_cl}},
    [RAY_OF_EVENT] = {.pieces = {GEOMETRY, no_attenuation, event_ray_cl}},
    [RAY_OF_ATTENUATED_EVENT] = {.pieces = {GEOMETRY, attenuation_cl, event_ray_cl}},
    [RAY_OF_PAIR] = {.pieces = {GEOMETRY, no_attenuation, PAIRS, pair_ray_cl}},
    [RAY_OF_ATTENUATED_PAIR] = {.pieces = {GEOMETRY, attenuation_cl, PAIRS, pair_ray_cl}},
    [SELECT_RAYS] = {.pieces = {select_rays_cl}},
    [MULTIPLIER_OF_RAY] =
        {.pieces = {"float multiplier_of_ray(skl_pet_ray lor) { return lor.multiplier; }"}},

    [POSITION_KEY] = {.pieces = {trace_cl, order_cl,
                                 "ushort position_key(ray lor, int4 size)"
                                 "{ return sort_key_of(&lor, size, BY_POSITION); }"}},
    [NEXT_SORT_ENTRY] = {.pieces = {trace_cl, order_cl, sort_entry_cl}},
    [KEY_OF_ENTRY] = {.pieces = {"uint key_of_entry(uint2 entry) { return entry.x; }"}},
    [RAY_OF_ENTRY] = {.pieces = {"skl_pet_ray ray_of_entry(uint2 entry,"
                                 "                          __global const skl_pet_ray *rays)"
                                 "{ return rays[entry.y]; }"}},

    [FIND_BOXES] = {.pieces = {TILES, boxes_cl}},
    [FORWARD_TILES] = {.pieces = {TILES, tile_forward_cl}},
    [FORWARD_LOOPS] = {.pieces = {trace_cl, loop_forward_cl}},
    [BACK_TILES] = {.pieces = {TILES, tile_back_cl}},
    [BACK_LOOPS] = {.pieces = {trace_cl, loop_back_cl}},

    [STORE_TOTAL] = {.pieces = {trace_cl, total_cl}},
    [COEFFICIENT_OF_VALUE] = {.pieces = {trace_cl, value_coefficient_cl}},
    [COEFFICIENT_OF_EVENT] = {.pieces = {trace_cl, event_coefficient_cl}},

    [ADD_64] = {.pieces = {"ulong add_64(ulong a, ulong b) { return a + b; }"}, .identity = "0"},
    [COPY_TO_32_BITS] = {.pieces = {sums32_cl}},
    [ADD_32] = {.pieces = {"uint add_32(uint a, uint b) { return a + b; }"}, .identity = "0"},
    [SUM64_TO_FLOAT] = {.pieces = {"float sum64_to_float(ulong fixed, float unit)"
                                   "{ return (float)(long)fixed * unit; }"}},
    [SUM32_TO_FLOAT] = {.pieces = {"float sum32_to_float(uint fixed, float unit)"
                                   "{ return (float)fixed * unit; }"}},
    [ADD_FRACTIONS] =
        {.pieces =
             {"float add_fractions(float ratios, ulong fractions, float image, float unit)"
              "{ return fractions ? min(ratios + fractions * unit / image, 1e36f) : ratios; }"}},

    [COPY_FLOAT] = {.pieces = {"float copy_float(float value) { return value; }"}},
    [MULTIPLY_FLOATS] = {.pieces = {"float multiply_floats(float a, float b) { return a * b; }"}},
    [ADD_SCALED_SUM] = {.pieces = {"float add_scaled_sum(ulong fixed, float sum, int bits)"
                                   "{ return sum + ldexp((float)(long)fixed, -bits); }"}},
    [TRANSPOSE_VOXEL] = {.pieces = {transpose_cl}},
    [BLUR_VOXEL] = {.pieces = {blur_cl}},
    [MASK_VOXEL] =
        {.pieces = {"float mask_voxel(float value, ulong voxel, __global const uchar *in_view,"
                    "                 uint depth)"
                    "{ return in_view[(uint)voxel / depth] ? value : 0; }"}},
    [START_VOXEL] = {.pieces = {"float start_voxel(float sensitivity, float level)"
                                "{ return sensitivity > 0 ? level : 0; }"}},
    [UPDATE_VOXEL] = {.pieces = {update_cl}},

    /* kernels.h says what these hold. */
    [SUMMARY_OF_IMAGE] = {.pieces = {"float4 summary_of_image(float value)"
                                     "{ return (float4)(value, value, !(value >= 0), 0); }"}},
    [SUMMARY_OF_MAGNITUDE] =
        {.pieces = {"float4 summary_of_magnitude(float value, float limit) {"
                    "    float size = fabs(value);"
                    "    if (!isfinite(value)) return (float4)(INFINITY, 0, 0, 0);"
                    "    return size > 0 && size < limit ? (float4)(size, size, 1, ilogb(size))"
                    "                                    : (float4)(0); }"}},
    [SUMMARY_OF_NOISE] =
        {.pieces = {"float4 summary_of_noise(float value, float noise)"
                    "{ return (float4)(0, value > 0 ? noise / value * noise : 0, value, 0); }"}},
    [JOIN_SUMMARIES] = {.pieces = {"float4 join_summaries(float4 a, float4 b)"
                                   "{ return (float4)(fmax(a.x, b.x), a.yzw + b.yzw); }"},
                        .identity = "(float4)(0)"},

    [NORMALISE_EVENT] = {.pieces = {NORMALISATION, ends_cl, normalise_event_cl}},
    [NORMALISE_RAY] = {.pieces = {trace_cl, PAIRS, NORMALISATION, normalise_ray_cl}},

    /* A crystal's rate of singles is a float2 with the same number in both halves, as ring_sums.cl
     * takes it. JOIN_CRYSTAL packs what all-pairs needs of a crystal: its place and azimuth (lo),
     * its rate (s4) and its row (s5). */
    [COUNT_DELAYED] =
        {.pieces = {"void count_delayed(uint2 rows, uint crystals, __global ulong *fans) {"
                    "    if (rows.x >= crystals || rows.y >= crystals) return;"
                    "    skl_atomic_add(fans + rows.x, 1UL);"
                    "    skl_atomic_add(fans + rows.y, 1UL); }"}},
    [SUM_RING_PARTNERS] = {.pieces = {ring_sums_cl}},
    [JOIN_CRYSTAL] =
        {.pieces =
             {"float8 join_crystal(float2 singles, ulong row, __global const float4 *crystals)"
              "{ return (float8)(crystals[row], singles.x, (float)row, 0, 0); }"}},
    [PARTNER_SINGLES] =
        {.pieces = {trace_cl, PAIRS,
                    "float2 partner_singles(float8 a, float8 b, pair_sampling sampling) {"
                    "    bool pairs = a.s5 != b.s5 && within_limits(&sampling, a.lo, b.lo);"
                    "    return (float2)(pairs ? b.s4 : 0, 0); }"}},
    [ADD_FLOAT2] = {.pieces = {"float2 add_float2(float2 a, float2 b) { return a + b; }"},
                    .identity = "(float2)(0)"},
    [NEXT_SINGLES] = {.pieces = {"float2 next_singles(float2 singles, float2 partners, ulong fan) {"
                                 "    float sum = partners.x + partners.y;"
                                 "    return sum > 0 ? sqrt(singles.x * fan / sum) : 0; }"}},
    [ADD_RANDOMS] =
        {.pieces = {"skl_pet_event add_randoms(skl_pet_event event, uint2 rows, float share,"
                    "                          uint crystals, __global const float2 *singles) {"
                    "    if (rows.x < crystals && rows.y < crystals)"
                    "        event.additive += share * (singles[rows.x].x * singles[rows.y].x);"
                    "    return event; }"}},

    [IS_SCATTER_POINT] = {.pieces = {"int is_scatter_point(ulong voxel, __global const float *mu)"
                                     "{ return mu[voxel] >= 0.01f; }"}},
    [SCATTER_PATH] = {.pieces = {COARSE_GRID, scatter_path_cl}},
    [SINGLE_SCATTER] = {.pieces = {single_scatter_cl}},

    [COARSE_MU] = {.pieces = {image_geometry_skl_source, COARSE_GRID, coarse_mu_cl}},
    [MASK_SLICE] =
        {.pieces = {"float mask_slice(float value, ulong voxel, uint depth, uint margin)"
                    "{ return voxel % depth - margin < depth - 2 * margin ? value : 0; }"}},
    [EVENT_OF_PAIR] = {.pieces = {trace_cl, PAIRS, pair_event_cl}},
    /* Every stride-th event keeps its factor. The additive term shrinks as the number of events
     * does. */
    [THIN_EVENT] =
        {.pieces =
             {"skl_pet_event thin_event(skl_pet_event event, ulong index, ulong first, ulong "
              "stride) {"
              "    event.multiplicative = (first + index) % stride ? 0 : event.multiplicative;"
              "    event.additive /= stride;"
              "    return event; }"}},
    [IS_RECORDED] =
        {.pieces = {"int is_recorded(skl_pet_event event) { return event.multiplicative > 0; }"}},
    [IS_IN_TAIL] =
        {.pieces = {COARSE_GRID, ends_cl,
                    "int is_in_tail(skl_pet_event event, coarse_grid grid, __global const float "
                    "*object) {"
                    "    float3 from = first_end(&event), to = second_end(&event);"
                    "    return event.multiplicative > 0 && integrate(&grid, object, object, from, "
                    "to).x == 0; }"}},
    /* A line's single scatter, its place among the knots, and its randoms. */
    [TERMS_OF_LINE] =
        {.pieces = {SCATTER_TABLE,
                    "float4 terms_of_line(skl_pet_event event, coarse_scanner scanner,"
                    "                     __global const float *table)"
                    "{ return (float4)(look_up(&event, &scanner, table), event.additive, 0); }"}},
    [WEIGHTED_COUNTS] = {.pieces = {scatter_scales_cl, scatter_sums_cl}},
    [ADD_FLOAT8] = {.pieces = {"float8 add_float8(float8 a, float8 b) { return a + b; }"},
                    .identity = "(float8)(0)"},
    [ADD_SCATTER] =
        {.pieces = {SCATTER_TABLE, scatter_scales_cl,
                    "skl_pet_event add_scatter(skl_pet_event event, coarse_scanner scanner,"
                    "                          __global const float *table, float8 scales) {"
                    "    float2 found = look_up(&event, &scanner, table);"
                    "    event.additive += scale_at(found.y, scales) * found.x;"
                    "    return event; }"}},
};

size_t source_group_size(const device_set *devices, kernel_name name)
{
    return name == BACK_TILES ? devices->back_group : devices->forward_group;
}

const char *source_identity(kernel_name name)
{
    return sources[name].identity;
}

/* The constants that depend on the devices or on the model. */
static void write_macros(FILE *stream, const device_set *devices, kernel_name name, int weighting)
{
    fprintf(stream, "#define WEIGHTING %d\n", weighting);
    fprintf(stream, "#define SEGMENTS %zu\n", devices->segments);
    fprintf(stream, "#define GROUP_SIZE %zu\n", source_group_size(devices, name));
    fprintf(stream, "#define GROUP_RAYS %zu\n", devices->group_rays);
    fprintf(stream, "#define TILE_CELLS %zu\n", devices->tile_cells);
}

bool source_compose(const device_set *devices, kernel_name name, int weighting, char **source)
{
    size_t length;
    FILE *stream = open_memstream(source, &length);
    if (!stream)
        return false;
    fputs(constants_cl, stream);
    write_macros(stream, devices, name, weighting);
    const char *const *pieces = sources[name].pieces;
    for (int piece = 0; piece < MAX_PIECES && pieces[piece]; piece++)
        fprintf(stream, "%s\n", pieces[piece]);
    bool written = !ferror(stream);
    return fclose(stream) == 0 && written;
}
