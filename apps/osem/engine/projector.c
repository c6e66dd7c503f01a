#include "projector.h"

#include <math.h>

uint64_t projector_capacity(const device_set *devices, uint64_t lines)
{
    return divide_up(greater(lines, 1), devices->group_lines) * devices->group_lines;
}

uint64_t projector_capacity_limit(const device_set *devices)
{
    /* A sort key has 18 bits for the number of a run, and runs are whole groups. */
    uint64_t groups = devices->allocation / sizeof(line) / devices->group_lines;
    return lesser(groups * devices->group_lines,
                  devices->tiled ? devices->group_lines << 18 : 1 << 28);
}

bool projector_create(device_set *devices, const lattice *grid, uint64_t lines, projector *self)
{
    skl_context *context = devices->context;
    uint64_t capacity = projector_capacity(devices, lines);
    *self = (projector){.devices = devices, .grid = *grid, .capacity = capacity};
    SKL(skl_vector_create_per_device(context, "uint2", capacity, &self->tickets));
    SKL(skl_vector_create_per_device(context, "line", capacity, &self->spare_lines));
    SKL(skl_vector_create_per_device(context, "float", SEGMENTS * capacity, &self->partial_sums));
    SKL(skl_vector_create_per_device(context, "float", capacity, &self->amounts));
    return true;
}

void projector_destroy(projector *self)
{
    discard(&self->tickets);
    discard(&self->spare_lines);
    discard(&self->partial_sums);
    discard(&self->amounts);
}

static uint64_t group_count(const projector *self)
{
    return self->capacity / self->devices->group_lines;
}

bool batch_create(const projector *self, batch *created)
{
    skl_context *context = self->devices->context;
    *created = (batch){0};
    SKL(skl_vector_create_per_device(context, "line", self->capacity, &created->lines));
    if (self->devices->tiled)
        SKL(skl_vector_create_per_device(context, "window", group_count(self) * SEGMENTS * 3,
                                         &created->windows));
    return true;
}

void batch_destroy(batch *lines)
{
    discard(&lines->lines);
    discard(&lines->windows);
}

bool projector_each_line(const projector *self, function_name name, const skl_arg *args)
{
    return devices_launch(self->devices, name, 0, self->capacity, 1, self->devices->small_group,
                          args);
}

/* ---- Order ------------------------------------------------------------------------------ */

/* Sorts each run of that many tickets by a feature; a run of 0 starts anew, with all of them. */
static bool sort_runs(projector *self, const batch *lines, int feature, uint64_t run)
{
    skl_function *key;
    REQUIRE(projector_each_line(self, WRITE_TICKETS,
                                SKL_ARGS(skl_own(lines->lines), BY_VALUE(self->grid),
                                         skl_int(feature), skl_uint(run), skl_own(self->tickets))));
    return devices_function(self->devices, TICKET_KEY, 0, &key) &&
           skelter_ok(skl_sort_own(key, self->tickets, NULL, self->tickets));
}

/* A device with every n-th line would have groups that are spread n times as thinly, and larger
 * windows for the same work. So all lines are sorted across the devices, by the key that strips are
 * cut by, and each device gets the very groups that a single one would have made of its share. */
static bool deal_by_place(projector *self, const batch *lines)
{
    skl_function *key;
    return devices_function(self->devices, LINE_KEY, 0, &key) &&
           skelter_ok(skl_sort(key, lines->lines, SKL_ARGS(BY_VALUE(self->grid)), lines->lines));
}

/* Cuts the lines into strips by where they cross the middle plane, and each strip into groups by
 * slope. Cutting by count fits the groups to the data, and this strip length makes them about as
 * narrow in the middle as at the ends. */
static bool sort_for_tiles(projector *self, const batch *lines)
{
    uint64_t group = self->devices->group_lines, groups = group_count(self);
    if (self->deals_by_place) {
        REQUIRE(deal_by_place(self, lines));
        groups *= (uint64_t)skl_device_count(self->devices->context);
    }
    uint64_t strip = (uint64_t)lround(ceil(sqrt((double)groups) / 2));
    REQUIRE(sort_runs(self, lines, BY_V, 0) && sort_runs(self, lines, BY_V_SLOPE, strip * group));
    /* Neighbouring work-items should be busy in the same planes. */
    return !(self->grid.form & FORM_TOF) || sort_runs(self, lines, BY_MIDDLE, group);
}

/* Lines that follow each other should share cache lines. */
static bool sort_for_loops(projector *self, const batch *lines)
{
    uint64_t run = (uint64_t)lround(ceil(pow((double)self->capacity, 0.75)));
    return sort_runs(self, lines, BY_V, 0) && sort_runs(self, lines, BY_V_SLOPE, run);
}

bool projector_sort(projector *self, batch *lines)
{
    if (group_count(self) == 1)
        return true;
    REQUIRE(self->devices->tiled ? sort_for_tiles(self, lines) : sort_for_loops(self, lines));
    skl_vector *sorted = self->spare_lines;
    REQUIRE(devices_map(self->devices, LINE_OF_TICKET, self->tickets,
                        SKL_ARGS(skl_own(lines->lines)), sorted));
    self->spare_lines = lines->lines;
    lines->lines = sorted;
    return true;
}

bool projector_frame(projector *self, batch *lines)
{
    size_t group = lesser(self->devices->group_size, 256);
    return !self->devices->tiled ||
           devices_launch(
               self->devices, FIND_WINDOWS, 0, group_count(self) * group, (size_t)SEGMENTS * 3,
               group,
               SKL_ARGS(skl_own(lines->lines), BY_VALUE(self->grid), skl_own(lines->windows)));
}

/* ---- Projection ------------------------------------------------------------------------- */

static bool launch_tiles(const projector *self, function_name name, const skl_arg *args)
{
    size_t group = self->devices->group_size;
    return devices_launch(self->devices, name, self->grid.form, group_count(self) * group, SEGMENTS,
                          group, args);
}

bool projector_forward(projector *self, const batch *lines, skl_vector *image)
{
    if (self->devices->tiled)
        return launch_tiles(self, FORWARD_TILES,
                            SKL_ARGS(skl_own(lines->lines), skl_own(lines->windows),
                                     BY_VALUE(self->grid), skl_whole(image),
                                     skl_own(self->partial_sums)));
    return devices_launch(self->devices, FORWARD_LOOPS, self->grid.form, self->capacity, SEGMENTS,
                          self->devices->small_group,
                          SKL_ARGS(skl_own(lines->lines), BY_VALUE(self->grid), skl_whole(image),
                                   skl_own(self->partial_sums)));
}

/* Thicker slabs outgrow a core's cache, and thinner ones read the lines too often. */
enum { SLAB_PLANES = 24 };

bool projector_back(projector *self, const batch *lines, skl_vector *sums)
{
    if (self->devices->tiled)
        return launch_tiles(self, BACK_TILES,
                            SKL_ARGS(skl_own(lines->lines), skl_own(lines->windows),
                                     skl_own(self->amounts), BY_VALUE(self->grid),
                                     skl_whole(sums)));
    uint64_t cores = self->devices->compute_units;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t planes = (uint64_t)self->grid.size[axis];
        uint64_t slabs = lesser(divide_up(planes, SLAB_PLANES * cores) * cores, planes);
        REQUIRE(devices_launch(self->devices, BACK_LOOPS, self->grid.form, slabs, 1, 1,
                               SKL_ARGS(skl_own(lines->lines), skl_own(self->amounts),
                                        skl_uint(self->capacity), skl_int(axis),
                                        BY_VALUE(self->grid), skl_whole(sums))));
    }
    return true;
}

bool start_sums(device_set *devices, function_name adder, skl_vector *sums)
{
    const uint64_t zero = 0;
    skl_function *add;
    REQUIRE(devices_function(devices, adder, 0, &add));
    SKL(skl_vector_fill(sums, &zero, adder == ADD_NARROW ? sizeof(uint32_t) : sizeof zero));
    SKL(skl_vector_accumulate(sums, add));
    return true;
}
