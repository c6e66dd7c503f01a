#include "devices.h"

#include <skelter_plan.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "osem/engine/kernels/aim.cl.h"
#include "osem/engine/kernels/blur.cl.h"
#include "osem/engine/kernels/from_events.cl.h"
#include "osem/engine/kernels/from_pairs.cl.h"
#include "osem/engine/kernels/loop_back.cl.h"
#include "osem/engine/kernels/loop_forward.cl.h"
#include "osem/engine/kernels/narrow.cl.h"
#include "osem/engine/kernels/order.cl.h"
#include "osem/engine/kernels/partial.cl.h"
#include "osem/engine/kernels/peaks.cl.h"
#include "osem/engine/kernels/tickets.cl.h"
#include "osem/engine/kernels/tile.cl.h"
#include "osem/engine/kernels/tile_back.cl.h"
#include "osem/engine/kernels/tile_forward.cl.h"
#include "osem/engine/kernels/totals.cl.h"
#include "osem/engine/kernels/trace.cl.h"
#include "osem/engine/kernels/update.cl.h"
#include "osem/engine/kernels/weigh.cl.h"
#include "osem/engine/kernels/windows.cl.h"

/* ---- Shapes and limits ------------------------------------------------------------------ */

static bool is_tiled(skl_context *context, bool *tiled)
{
    int any = 0;
    for (int device = 0; device < skl_local_device_count(context); device++) {
        const char *tuning;
        SKL(skl_device_property(context, device, "tuning", &tuning));
        any |= strcmp(tuning, "cpu") != 0;
    }
    /* Tiles are slow on a CPU, but the loops would be hopeless on a GPU. */
    REQUIRE(mpi_ok(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, job_ranks())));
    *tiled = any;
    return true;
}

/* The most devices, over all ranks, that draw on one memory. A card, or a MIG slice of one, has its
 * own, which only the ranks that drive it share. Devices without a PCI address, such as CPUs, are
 * taken to share their node's. */
static bool count_sharers(skl_context *context, int *sharers)
{
    const skl_placement_entry *entries;
    int count, in_node_memory = 0;
    SKL(skl_placement(context, &entries, &count));
    *sharers = 1;
    for (const skl_placement_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->driven && !*entry->pci_address)
            in_node_memory++;
        else if (entry->driven && entry->drivers > *sharers)
            *sharers = entry->drivers;
    }

    MPI_Comm node;
    REQUIRE(
        mpi_ok(MPI_Comm_split_type(job_ranks(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node)));
    bool ok = mpi_ok(MPI_Allreduce(MPI_IN_PLACE, &in_node_memory, 1, MPI_INT, MPI_SUM, node));
    *sharers = in_node_memory > *sharers ? in_node_memory : *sharers;
    return mpi_ok(MPI_Comm_free(&node)) && ok &&
           mpi_ok(MPI_Allreduce(MPI_IN_PLACE, sharers, 1, MPI_INT, MPI_MAX, job_ranks()));
}

static bool all_are_peers(skl_context *context, bool *are_peers)
{
    int all = true;
    for (int device = 0; device < skl_local_device_count(context); device++)
        for (int other = 0; other < skl_device_count(context); other++) {
            const char *transport;
            SKL(skl_transport(context, device, other, &transport, NULL));
            all &= strcmp(transport, "peer") == 0 || strcmp(transport, "self") == 0;
        }
    REQUIRE(mpi_ok(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, job_ranks())));
    *are_peers = all;
    return true;
}

static bool choose_shapes(device_set *devices)
{
    skl_context *context = devices->context;
    uint64_t work_group, local_memory, compute_units;
    int sharers;
    SKL(skl_device_limit(context, "work_group", &work_group));
    SKL(skl_device_limit(context, "local_memory", &local_memory));
    SKL(skl_device_limit(context, "compute_units", &compute_units));
    SKL(skl_device_limit(context, "global_memory", &devices->memory));
    SKL(skl_device_limit(context, "allocation", &devices->allocation));
    REQUIRE(is_tiled(context, &devices->tiled) && count_sharers(context, &sharers) &&
            all_are_peers(context, &devices->are_peers));

    /* The rest is for the driver, and for the library's staging. */
    devices->memory = devices->memory / 10 * 9 / (uint64_t)sharers;
    devices->compute_units = compute_units;
    devices->group_size = 1024;
    while (devices->group_size > work_group)
        devices->group_size /= 2;
    devices->small_group = lesser(devices->group_size, 64);
    /* Four lines and a prefetch fill the 64 registers that each of 1024 work-items can have. */
    devices->group_lines = devices->tiled ? 4 * devices->group_size : devices->small_group;
    devices->tile_cells = (lesser(local_memory, 48 << 10) - 1024) / sizeof(float);
    return true;
}

bool devices_open(skl_context *context, device_set *devices)
{
    *devices = (device_set){.context = context};
    SKL(SKL_DEFINE(context, lattice));
    SKL(SKL_DEFINE(context, line));
    SKL(SKL_DEFINE(context, window));
    SKL(SKL_DEFINE(context, quantum));
    SKL(SKL_DEFINE(context, outcome));
    SKL(SKL_DEFINE(context, pairing));
    SKL(SKL_DEFINE(context, engine_event));
    return choose_shapes(devices);
}

void devices_close(device_set *devices)
{
    for (int name = 0; name < FUNCTION_COUNT; name++)
        for (int form = 0; form < FORM_COUNT; form++)
            (void)skl_function_destroy(devices->functions[name][form]);
}

/* ---- Functions -------------------------------------------------------------------------- */

enum { MAX_PIECES = 3 };

/* A function of one piece needs no macros. */
static const struct {
    const char *pieces[MAX_PIECES];
    const char *identity;
} recipes[FUNCTION_COUNT] = {
    [LINES_FROM_EVENTS] = {.pieces = {trace_cl, aim_cl, from_events_cl}},
    [LINES_FROM_PAIRS] = {.pieces = {trace_cl, aim_cl, from_pairs_cl}},
    [WRITE_TICKETS] = {.pieces = {trace_cl, order_cl, tickets_cl}},
    [LINE_KEY] = {.pieces = {trace_cl, order_cl,
                             "ushort line_key(line lor, lattice grid)"
                             "{ return order_of(&lor, &grid, BY_V); }"}},
    [TICKET_KEY] = {.pieces = {"uint ticket_key(uint2 ticket) { return ticket.x; }"}},
    [LINE_OF_TICKET] = {.pieces = {"line line_of_ticket(uint2 ticket, __global const line *lines)"
                                   "{ return lines[ticket.y]; }"}},
    [FIND_WINDOWS] = {.pieces = {trace_cl, windows_cl}},
    [FORWARD_TILES] = {.pieces = {trace_cl, tile_cl, tile_forward_cl}},
    [FORWARD_LOOPS] = {.pieces = {trace_cl, loop_forward_cl}},
    [TOTAL_SUMS] = {.pieces = {trace_cl, partial_cl, totals_cl}},
    [WEIGH_LINES] = {.pieces = {trace_cl, partial_cl, weigh_cl}},
    [TERM_OF_LINE] = {.pieces = {"float term_of_line(line lor) { return lor.term; }"}},
    [BACK_TILES] = {.pieces = {trace_cl, tile_cl, tile_back_cl}},
    [BACK_LOOPS] = {.pieces = {trace_cl, loop_back_cl}},
    [ADD_COUNTS] = {.pieces = {"ulong add_counts(ulong a, ulong b) { return a + b; }"},
                    .identity = "0"},
    [NARROW_SUMS] = {.pieces = {trace_cl, narrow_cl}},
    [ADD_NARROW] = {.pieces = {"uint add_narrow(uint a, uint b) { return a + b; }"},
                    .identity = "0"},
    [NARROW_TO_FLOAT] = {.pieces = {"float narrow_to_float(uint counts, float unit)"
                                    "{ return (float)counts * unit; }"}},
    [JOIN_PEAKS] = {.pieces = {trace_cl, peaks_cl}},
    [COUNTS_TO_FLOAT] = {.pieces = {"float counts_to_float(ulong counts, float unit)"
                                    "{ return (float)counts * unit; }"}},
    [ADD_SHARES] =
        {.pieces = {"float add_shares(float error, ulong shares, float image, float unit)"
                    "{ return shares ? min(error + shares * unit / image, 1e36f) : error; }"}},
    [UPDATE_VOXEL] = {.pieces = {update_cl}},
    [START_VOXEL] =
        {.pieces = {"float start_voxel(float sensitivity) { return sensitivity > 0; }"}},
    [MASK_VOXEL] =
        {.pieces = {"float mask_voxel(float value, ulong voxel, __global const uchar *in_view,"
                    "                 uint depth)"
                    "{ return in_view[(uint)voxel / depth] ? value : 0; }"}},
    [BLUR_VOXEL] = {.pieces = {blur_cl}},
    [LEVEL_OF_VOXEL] =
        {.pieces = {"float2 level_of_voxel(float value) { return (float2)(value); }"}},
    [JOIN_LEVELS] = {.pieces = {"float2 join_levels(float2 a, float2 b)"
                                "{ return (float2)(a.x + b.x, max(a.y, b.y)); }"},
                     .identity = "(float2)(0)"},
};

#define PRINT_MACRO(stream, name) fprintf(stream, "#define " #name " %d\n", name)

static void print_macros(FILE *stream, const device_set *devices, function_name name, int form)
{
    PRINT_MACRO(stream, FORM_TOF);
    PRINT_MACRO(stream, FORM_SIDDON);
    PRINT_MACRO(stream, SEGMENTS);
    PRINT_MACRO(stream, PEAK_SLOTS);
    PRINT_MACRO(stream, BY_V);
    PRINT_MACRO(stream, BY_V_SLOPE);
    PRINT_MACRO(stream, BY_U);
    PRINT_MACRO(stream, BY_U_SLOPE);
    fprintf(stream, "#define FORM %d\n", form);
    if (name == FIND_WINDOWS || name == FORWARD_TILES || name == BACK_TILES)
        fprintf(stream, "#define GROUP_SIZE %zu\n#define GROUP_LINES %zu\n#define TILE_CELLS %zu\n",
                devices->group_size, devices->group_lines, devices->tile_cells);
}

static bool compose(const device_set *devices, function_name name, int form, char **source)
{
    size_t length;
    FILE *stream = open_memstream(source, &length);
    if (stream) {
        const char *const *pieces = recipes[name].pieces;
        if (pieces[1])
            print_macros(stream, devices, name, form);
        for (int piece = 0; piece < MAX_PIECES && pieces[piece]; piece++)
            fputs(pieces[piece], stream);
        bool written = !ferror(stream);
        if (fclose(stream) == 0 && written)
            return true;
    }
    return FAIL("out of memory for a kernel's source");
}

bool devices_function(device_set *devices, function_name name, int form, skl_function **function)
{
    skl_function **built = &devices->functions[name][form];
    bool ok = true;
    if (!*built) {
        const char *identity = recipes[name].identity;
        char *source = NULL;
        ok = all_ok(compose(devices, name, form, &source)) &&
             skelter_ok(identity ? skl_operator_create(devices->context, source, identity, built)
                                 : skl_function_create(devices->context, source, built));
        free(source);
    }
    *function = *built;
    return ok;
}

bool devices_launch(device_set *devices, function_name name, int form, size_t width, size_t height,
                    size_t group, const skl_arg *args)
{
    skl_function *kernel;
    return devices_function(devices, name, form, &kernel) &&
           skelter_ok(
               skl_launch_range(kernel, 2, (size_t[]){width, height}, (size_t[]){group, 1}, args));
}

bool devices_map(device_set *devices, function_name name, skl_vector *x, const skl_arg *args,
                 skl_vector *out)
{
    skl_function *function;
    return devices_function(devices, name, 0, &function) &&
           skelter_ok(skl_map(function, x, args, out));
}

bool devices_view(device_set *devices, function_name name, skl_vector *x, const skl_arg *args,
                  skl_vector **view)
{
    skl_function *function;
    return devices_function(devices, name, 0, &function) &&
           skelter_ok(skl_map_view(function, x, args, view));
}
