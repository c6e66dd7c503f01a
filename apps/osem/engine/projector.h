/* Sorting, forward projection and back projection of batches of lines. */
#ifndef ENGINE_PROJECTOR_H
#define ENGINE_PROJECTOR_H

#include "devices.h"

/* Each device's own lines, and the windows through which the tiled projectors take them. */
typedef struct {
    skl_vector *lines, *windows;
} batch;

/* Works on batches of one size. */
typedef struct {
    device_set *devices;
    lattice grid;
    uint64_t capacity;   /* lines on each device */
    bool deals_by_place; /* projector_sort first moves neighbouring lines to the same device */
    skl_vector *tickets, *spare_lines, *partial_sums;
    skl_vector *amounts; /* what projector_back spreads, for each line */
} projector;

/* Device memory for each line of a batch, and for each line of a projector's capacity, which
 * includes what sorting takes. Dealing by place takes three more copies of a line and its key. */
enum {
    BATCH_BYTES = sizeof(line) + 1,
    PROJECTOR_BYTES = sizeof(line) + 3 * sizeof(uint32_t[2]) + (SEGMENTS + 1) * sizeof(float),
    DEALING_BYTES = 3 * (sizeof(line) + sizeof(uint64_t))
};

/* The least capacity that holds that many lines, and the greatest that is possible. */
uint64_t projector_capacity(const device_set *devices, uint64_t lines);
uint64_t projector_capacity_limit(const device_set *devices);

/* Both may be destroyed when zeroed, or after failing to be created. A new batch is all misses. */
bool projector_create(device_set *devices, const lattice *grid, uint64_t lines, projector *self);
void projector_destroy(projector *self);
bool batch_create(const projector *self, batch *created);
void batch_destroy(batch *lines);

/* Sorting changes no result, only the speed. Framing must follow any change to the lines. */
bool projector_sort(projector *self, batch *lines);
bool projector_frame(projector *self, batch *lines);

/* Leaves each line's projection of the SKL_COPY image in partial_sums. */
bool projector_forward(projector *self, const batch *lines, skl_vector *image);

/* Adds to the SKL_REDUCE vector of counts. */
bool projector_back(projector *self, const batch *lines, skl_vector *sums);

/* Runs a kernel with a work-item for each line. */
bool projector_each_line(const projector *self, function_name name, const skl_arg *args);

/* Makes sums a vector of zero counts for all devices to add to, with ADD_COUNTS or ADD_NARROW. */
bool start_sums(device_set *devices, function_name adder, skl_vector *sums);

#endif
