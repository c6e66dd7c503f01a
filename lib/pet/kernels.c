#include "pet/model.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/pet/attenuation.cl.h"
#include "kernels/pet/blur.cl.h"
#include "kernels/pet/corrections/box.cl.h"
#include "kernels/pet/corrections/coarse_mu.cl.h"
#include "kernels/pet/corrections/ends.cl.h"
#include "kernels/pet/corrections/normalisation.cl.h"
#include "kernels/pet/corrections/normalise_event.cl.h"
#include "kernels/pet/corrections/normalise_ray.cl.h"
#include "kernels/pet/corrections/pair_event.cl.h"
#include "kernels/pet/corrections/ring_sums.cl.h"
#include "kernels/pet/corrections/scatter_path.cl.h"
#include "kernels/pet/corrections/scatter_scales.cl.h"
#include "kernels/pet/corrections/scatter_shares.cl.h"
#include "kernels/pet/corrections/scatter_table.cl.h"
#include "kernels/pet/corrections/single_scatter.cl.h"
#include "kernels/pet/deal.cl.h"
#include "kernels/pet/event_amount.cl.h"
#include "kernels/pet/event_ray.cl.h"
#include "kernels/pet/geometry.cl.h"
#include "kernels/pet/line_ray.cl.h"
#include "kernels/pet/loop_back.cl.h"
#include "kernels/pet/loop_forward.cl.h"
#include "kernels/pet/narrow.cl.h"
#include "kernels/pet/order.cl.h"
#include "kernels/pet/pair_ray.cl.h"
#include "kernels/pet/pairs.cl.h"
#include "kernels/pet/ticket.cl.h"
#include "kernels/pet/tile.cl.h"
#include "kernels/pet/tile_back.cl.h"
#include "kernels/pet/tile_forward.cl.h"
#include "kernels/pet/total.cl.h"
#include "kernels/pet/trace.cl.h"
#include "kernels/pet/transpose.cl.h"
#include "kernels/pet/update.cl.h"
#include "kernels/pet/value_amount.cl.h"
#include "kernels/pet/windows.cl.h"

enum { MAX_PIECES = 7 };

#define GEOMETRY trace_cl, lattice_skl_source, geometry_cl
#define PAIRS pair_rule_skl_source, pairs_cl
#define NORMALISATION normalisation_rule_skl_source, normalisation_cl
#define BOX box_skl_source, box_cl
#define SCATTER_TABLE coarse_scanner_skl_source, ends_cl, scatter_table_cl

/* Tracing the mu-maps would be most of the time that a function of rays takes to build. */
static const char no_attenuation[] = "#define survival(maps, map_count, mu, from, to) 1.f";

/* A source is its pieces, one after another. Those of several pieces get write_macros first. */
static const struct {
    const char *pieces[MAX_PIECES];
    const char *identity;
} sources[KERNEL_COUNT] = {
    [RAY_OF_LINE] = {.pieces = {GEOMETRY, line_ray_cl}},
    [RAY_OF_EVENT] = {.pieces = {GEOMETRY, no_attenuation, event_ray_cl}},
    [RAY_OF_ATTENUATED_EVENT] = {.pieces = {GEOMETRY, attenuation_cl, event_ray_cl}},
    [RAY_OF_PAIR] = {.pieces = {GEOMETRY, no_attenuation, PAIRS, pair_ray_cl}},
    [RAY_OF_ATTENUATED_PAIR] = {.pieces = {GEOMETRY, attenuation_cl, PAIRS, pair_ray_cl}},
    [DEAL_RAYS] = {.pieces = {deal_cl}},
    [TERM_OF_RAY] = {.pieces = {"float term_of_ray(skl_pet_ray lor) { return lor.term; }"}},

    [PLACE_KEY] = {.pieces = {trace_cl, order_cl,
                              "ushort place_key(ray lor, int4 size)"
                              "{ return order_of(&lor, size, BY_PLACE); }"}},
    [NEXT_TICKET] = {.pieces = {trace_cl, order_cl, ticket_cl}},
    [TICKET_KEY] = {.pieces = {"uint ticket_key(uint2 ticket) { return ticket.x; }"}},
    [RAY_OF_TICKET] = {.pieces = {"skl_pet_ray ray_of_ticket(uint2 ticket,"
                                  "                          __global const skl_pet_ray *rays)"
                                  "{ return rays[ticket.y]; }"}},

    [FIND_WINDOWS] = {.pieces = {trace_cl, tile_cl, windows_cl}},
    [FORWARD_TILES] = {.pieces = {trace_cl, tile_cl, tile_forward_cl}},
    [FORWARD_LOOPS] = {.pieces = {trace_cl, loop_forward_cl}},
    [BACK_TILES] = {.pieces = {trace_cl, tile_cl, tile_back_cl}},
    [BACK_LOOPS] = {.pieces = {trace_cl, loop_back_cl}},

    [STORE_TOTAL] = {.pieces = {trace_cl, total_cl}},
    [AMOUNT_OF_VALUE] = {.pieces = {trace_cl, value_amount_cl}},
    [AMOUNT_OF_EVENT] = {.pieces = {trace_cl, event_amount_cl}},

    [ADD_COUNTS] = {.pieces = {"ulong add_counts(ulong a, ulong b) { return a + b; }"},
                    .identity = "0"},
    [NARROW_COUNTS] = {.pieces = {trace_cl, narrow_cl}},
    [ADD_NARROW] = {.pieces = {"uint add_narrow(uint a, uint b) { return a + b; }"},
                    .identity = "0"},
    [COUNTS_TO_FLOAT] = {.pieces = {"float counts_to_float(ulong counts, float unit)"
                                    "{ return (float)(long)counts * unit; }"}},
    [NARROW_TO_FLOAT] = {.pieces = {"float narrow_to_float(uint counts, float unit)"
                                    "{ return (float)counts * unit; }"}},
    [ADD_SHARES] =
        {.pieces = {"float add_shares(float error, ulong shares, float image, float unit)"
                    "{ return shares ? min(error + shares * unit / image, 1e36f) : error; }"}},

    [COPY_FLOAT] = {.pieces = {"float copy_float(float value) { return value; }"}},
    [MULTIPLY_FLOATS] = {.pieces = {"float multiply_floats(float a, float b) { return a * b; }"}},
    [ADD_SCALED_COUNTS] = {.pieces = {"float add_scaled_counts(ulong counts, float sum, int bits)"
                                      "{ return sum + ldexp((float)(long)counts, -bits); }"}},
    [TRANSPOSE_VOXEL] = {.pieces = {transpose_cl}},
    [BLUR_VOXEL] = {.pieces = {blur_cl}},
    [MASK_VOXEL] =
        {.pieces = {"float mask_voxel(float value, ulong voxel, __global const uchar *in_view,"
                    "                 uint depth)"
                    "{ return in_view[(uint)voxel / depth] ? value : 0; }"}},
    [START_VOXEL] = {.pieces = {"float start_voxel(float sensitivity, float level)"
                                "{ return sensitivity > 0 ? level : 0; }"}},
    [UPDATE_VOXEL] = {.pieces = {update_cl}},

    /* The greatest value, the sum, and how many are negative or NaN. */
    [SUMMARY_OF_LEVEL] = {.pieces = {"float4 summary_of_level(float value)"
                                     "{ return (float4)(value, value, !(value >= 0), 0); }"}},
    /* Of the magnitudes between 0 and a limit: the greatest, which is infinite if any value is not
     * finite; their sum; their number; and the sum of their binary exponents. */
    [SUMMARY_OF_MAGNITUDE] =
        {.pieces = {"float4 summary_of_magnitude(float value, float limit) {"
                    "    float size = fabs(value);"
                    "    if (!isfinite(value)) return (float4)(INFINITY, 0, 0, 0);"
                    "    return size > 0 && size < limit ? (float4)(size, size, 1, ilogb(size))"
                    "                                    : (float4)(0); }"}},
    /* The sum of noise^2 / value, and the sum of the values. */
    [SUMMARY_OF_NOISE] =
        {.pieces = {"float4 summary_of_noise(float value, float noise)"
                    "{ return (float4)(0, value > 0 ? noise / value * noise : 0, value, 0); }"}},
    [JOIN_SUMMARIES] = {.pieces = {"float4 join_summaries(float4 a, float4 b)"
                                   "{ return (float4)(fmax(a.x, b.x), a.yzw + b.yzw); }"},
                        .identity = "(float4)(0)"},

    [NORMALISE_EVENT] = {.pieces = {NORMALISATION, ends_cl, normalise_event_cl}},
    [NORMALISE_RAY] = {.pieces = {trace_cl, PAIRS, NORMALISATION, normalise_ray_cl}},

    /* A crystal's singles are a float2 with x in both halves, as ring_sums.cl takes them. */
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
                    "float2 partner_singles(float8 a, float8 b, pair_rule rule) {"
                    "    bool pairs = a.s5 != b.s5 && within_limits(&rule, a.lo, b.lo);"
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
    [SCATTER_PATH] = {.pieces = {BOX, scatter_path_cl}},
    [SINGLE_SCATTER] = {.pieces = {single_scatter_cl}},

    [COARSE_MU] = {.pieces = {lattice_skl_source, BOX, coarse_mu_cl}},
    [MASK_SLICE] =
        {.pieces = {"float mask_slice(float value, ulong voxel, uint depth, uint margin)"
                    "{ return voxel % depth - margin < depth - 2 * margin ? value : 0; }"}},
    [EVENT_OF_PAIR] = {.pieces = {trace_cl, PAIRS, pair_event_cl}},
    /* Every stride-th event is kept, with its share of the additive term. */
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
        {.pieces = {BOX, ends_cl,
                    "int is_in_tail(skl_pet_event event, box grid, __global const float *object) {"
                    "    float3 from = first_end(&event), to = second_end(&event);"
                    "    return event.multiplicative > 0 && integrate(&grid, object, object, from, "
                    "to).x == 0; }"}},
    /* A line's single scatter, its place among the knots, and its randoms. */
    [TERMS_OF_LINE] =
        {.pieces = {SCATTER_TABLE,
                    "float4 terms_of_line(skl_pet_event event, coarse_scanner scanner,"
                    "                     __global const float *table)"
                    "{ return (float4)(look_up(&event, &scanner, table), event.additive, 0); }"}},
    [SHARES_OF_TERMS] = {.pieces = {scatter_scales_cl, scatter_shares_cl}},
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

#define WRITE_MACRO(stream, name) fprintf(stream, "#define " #name " %d\n", name)

size_t kernel_group(const skl_pet_model *model, kernel_name name)
{
    return name == BACK_TILES ? model->devices.back_group : model->devices.forward_group;
}

static void write_macros(FILE *stream, const skl_pet_model *model, kernel_name name, int form)
{
    const device_set *devices = &model->devices;
    WRITE_MACRO(stream, FORM_TOF);
    WRITE_MACRO(stream, FORM_SIDDON);
    WRITE_MACRO(stream, OUTCOME_SLOTS);
    WRITE_MACRO(stream, USUAL_AMOUNT);
    WRITE_MACRO(stream, BY_PLACE);
    WRITE_MACRO(stream, BY_SLOPE);
    fprintf(stream, "#define FORM %d\n#define SEGMENTS %zu\n", form, devices->segments);
    fprintf(stream, "#define GROUP_SIZE %zu\n#define GROUP_RAYS %zu\n#define TILE_CELLS %zu\n",
            kernel_group(model, name), devices->group_rays, devices->tile_cells);
}

static skl_status compose(const skl_pet_model *model, kernel_name name, int form, char **source)
{
    size_t length;
    FILE *stream = open_memstream(source, &length);
    if (stream) {
        const char *const *pieces = sources[name].pieces;
        if (pieces[1])
            write_macros(stream, model, name, form);
        for (int piece = 0; piece < MAX_PIECES && pieces[piece]; piece++)
            fprintf(stream, "%s\n", pieces[piece]);
        bool written = !ferror(stream);
        if (fclose(stream) == 0 && written)
            return SKL_OK;
    }
    return FAIL(model->context, SKL_ERR_MEMORY, "out of host memory for a kernel's source");
}

skl_status kernel_get(skl_pet_model *model, kernel_name name, int form, skl_function **function)
{
    skl_function **built = &model->kernels[name][form];
    skl_status status = SKL_OK;
    if (!*built) {
        const char *identity = sources[name].identity;
        char *source = NULL;
        status = skl_agree(model->context, compose(model, name, form, &source));
        if (status == SKL_OK)
            status = identity ? skl_operator_create(model->context, source, identity, built)
                              : skl_function_create(model->context, source, built);
        free(source);
    }
    *function = *built;
    return status;
}

void kernels_destroy(skl_pet_model *model)
{
    for (int name = 0; name < KERNEL_COUNT; name++)
        for (int form = 0; form < FORM_COUNT; form++)
            (void)skl_function_destroy(model->kernels[name][form]);
}

skl_status kernel_launch(skl_pet_model *model, kernel_name name, int form, size_t width,
                         size_t height, size_t group, const skl_arg *args)
{
    skl_function *kernel;
    RETURN_IF_ERROR(kernel_get(model, name, form, &kernel));
    return skl_launch_range(kernel, 2, (size_t[]){width, height}, (size_t[]){group, 1}, args);
}

skl_status kernel_map(skl_pet_model *model, kernel_name name, skl_vector *x, const skl_arg *args,
                      skl_vector *out)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(model, name, 0, &function));
    return skl_map(function, x, args, out);
}

skl_status kernel_zip(skl_pet_model *model, kernel_name name, skl_vector *x, skl_vector *y,
                      const skl_arg *args, skl_vector *out)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(model, name, 0, &function));
    return skl_zip(function, x, y, args, out);
}

skl_status kernel_filter(skl_pet_model *model, kernel_name name, skl_vector *x, const skl_arg *args,
                         skl_vector **kept)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(model, name, 0, &function));
    return skl_filter(function, x, args, kept);
}

skl_status kernel_view(skl_pet_model *model, kernel_name name, skl_vector *x, const skl_arg *args,
                       skl_vector **view)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(model, name, 0, &function));
    return skl_map_view(function, x, args, view);
}

skl_status summaries_join(skl_pet_model *model, skl_vector *summaries, summary *found)
{
    skl_function *join;
    RETURN_IF_ERROR(kernel_get(model, JOIN_SUMMARIES, 0, &join));
    return skl_reduce(join, summaries, NULL, sizeof *found, found);
}

skl_status kernel_summarize(skl_pet_model *model, kernel_name name, skl_vector *x,
                            const skl_arg *args, summary *found)
{
    skl_vector *summaries;
    RETURN_IF_ERROR(kernel_view(model, name, x, args, &summaries));
    skl_status status = summaries_join(model, summaries, found);
    discard(&summaries);
    return status;
}

skl_status kernel_summarize_into(skl_pet_model *model, kernel_name name, skl_vector *x,
                                 skl_vector *found)
{
    skl_function *join;
    skl_vector *summaries;
    RETURN_IF_ERROR(kernel_get(model, JOIN_SUMMARIES, 0, &join));
    RETURN_IF_ERROR(kernel_view(model, name, x, NULL, &summaries));
    skl_status status = skl_reduce_into(join, summaries, NULL, found);
    discard(&summaries);
    return status;
}
