/* What programs that are already compiled count on, on a 64-bit machine. Compiling this is the
 * test. Lines may be added, and none may change. */
#include <skelter_cl.h>
#include <skelter_plan.h>

#define SIZE(type, size) _Static_assert(sizeof(type) == (size), #type)
#define FIELD(type, field, offset, size)                                                      \
    _Static_assert(offsetof(type, field) == (offset) && sizeof(((type *)0)->field) == (size), \
                   #type "." #field)
#define VALUE(name, value) _Static_assert((name) == (value), #name)

SIZE(skl_arg, 24);
FIELD(skl_arg, kind, 0, 4);
FIELD(skl_arg, size, 8, 8);
FIELD(skl_arg, as, 16, 8);

SIZE(skl_part, 24);
FIELD(skl_part, data, 0, 8);
FIELD(skl_part, first, 8, 8);
FIELD(skl_part, count, 16, 8);

SIZE(skl_axis, 16);
FIELD(skl_axis, extent, 0, 8);
FIELD(skl_axis, radius, 8, 4);
FIELD(skl_axis, boundary, 12, 4);
SIZE(skl_scale, 24);
FIELD(skl_scale, extent, 0, 8);
FIELD(skl_scale, step, 8, 4);
FIELD(skl_scale, offset, 12, 4);
FIELD(skl_scale, repeat, 16, 4);

SIZE(skl_cl_device, 24);
FIELD(skl_cl_device, id, 0, 8);
FIELD(skl_cl_device, context, 8, 8);
FIELD(skl_cl_device, queue, 16, 8);

SIZE(skl_cl_part, 32);
FIELD(skl_cl_part, buffer, 0, 8);
FIELD(skl_cl_part, offset, 8, 8);
FIELD(skl_cl_part, first, 16, 8);
FIELD(skl_cl_part, count, 24, 8);

SIZE(skl_placement_entry, 440);
FIELD(skl_placement_entry, rank, 0, 4);
FIELD(skl_placement_entry, index, 4, 4);
FIELD(skl_placement_entry, identity, 8, 4);
FIELD(skl_placement_entry, driven, 12, 4);
FIELD(skl_placement_entry, drivers, 16, 4);
FIELD(skl_placement_entry, far, 20, 4);
FIELD(skl_placement_entry, numa_node, 24, 4);
FIELD(skl_placement_entry, type, 28, 8);
FIELD(skl_placement_entry, pci_address, 36, 20);
FIELD(skl_placement_entry, name, 56, 128);
FIELD(skl_placement_entry, cpus, 184, 256);

VALUE(SKL_OK, 0);
VALUE(SKL_ERR_ARGUMENT, 1);
VALUE(SKL_ERR_TYPE, 2);
VALUE(SKL_ERR_BUILD, 3);
VALUE(SKL_ERR_STATE, 4);
VALUE(SKL_ERR_NO_DEVICE, 5);
VALUE(SKL_ERR_MEMORY, 6);
VALUE(SKL_ERR_DEVICE, 7);
VALUE(SKL_ERR_MPI, 8);
VALUE(SKL_ERR_IO, 9);

VALUE(SKL_BLOCK, 0);
VALUE(SKL_COPY, 1);
VALUE(SKL_SINGLE, 2);
VALUE(SKL_REDUCE, 3);

VALUE(SKL_READ, 1);
VALUE(SKL_WRITE, 2);
VALUE(SKL_READ_WRITE, 3);

VALUE(SKL_CONSTANT, 0);
VALUE(SKL_CLAMP, 1);
VALUE(SKL_PERIODIC, 2);
VALUE(SKL_MIRROR, 3);
VALUE(SKL_REFLECT, 4);
