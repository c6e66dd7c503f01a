/* The job's devices: the kernel shapes that suit them, and the engine's functions built for them.
 */
#ifndef ENGINE_DEVICES_H
#define ENGINE_DEVICES_H

#include "internal.h"

typedef enum {
    LINES_FROM_EVENTS,
    LINES_FROM_PAIRS,
    WRITE_TICKETS,
    LINE_KEY,
    TICKET_KEY,
    LINE_OF_TICKET,
    FIND_WINDOWS,
    FORWARD_TILES,
    FORWARD_LOOPS,
    TOTAL_SUMS,
    WEIGH_LINES,
    TERM_OF_LINE,
    BACK_TILES,
    BACK_LOOPS,
    ADD_COUNTS,
    NARROW_SUMS,
    ADD_NARROW,
    NARROW_TO_FLOAT,
    JOIN_PEAKS,
    COUNTS_TO_FLOAT,
    ADD_SHARES,
    UPDATE_VOXEL,
    START_VOXEL,
    MASK_VOXEL,
    BLUR_VOXEL,
    LEVEL_OF_VOXEL,
    JOIN_LEVELS,
    FUNCTION_COUNT
} function_name;

/* The same on all ranks. */
typedef struct {
    skl_context *context;
    uint64_t memory, allocation; /* what a rank may take of a device: in all, and in one vector */
    bool tiled;
    bool are_peers; /* every pair of devices reads each other's memory */
    size_t compute_units;
    size_t small_group;             /* work-items, in kernels that share little */
    size_t group_size, group_lines; /* of a tiled projector; a batch is whole groups of lines */
    size_t tile_cells;
    skl_function *functions[FUNCTION_COUNT][FORM_COUNT];
} device_set;

/* Also defines the types of records.h. */
bool devices_open(skl_context *context, device_set *devices);
void devices_close(device_set *devices);

/* A function is compiled when it is first needed. form is 0 for all but the projectors. */
bool devices_function(device_set *devices, function_name name, int form, skl_function **function);

/* Runs a kernel over width x height work-items on each device, in work-groups of group x 1. */
bool devices_launch(device_set *devices, function_name name, int form, size_t width, size_t height,
                    size_t group, const skl_arg *args);

/* skl_map and skl_map_view by a function's name. */
bool devices_map(device_set *devices, function_name name, skl_vector *x, const skl_arg *args,
                 skl_vector *out);
bool devices_view(device_set *devices, function_name name, skl_vector *x, const skl_arg *args,
                  skl_vector **view);

#endif
