/* Some drivers refuse a launch of 2^32 work-items or more. For them, such a range is cut into
 * pieces of whole work-groups, which are launched one after another. Work-groups may run in any
 * order, so the pieces do what the whole would. Each piece's global offset encodes its position,
 * from which split_range.cl gives the kernel the indices that it would have had. */
#include "device/launch.h"

#include <assert.h>

#include "base/numbers.h"
#include "device/split_range.cl.h"
#include "device/timing.h"

/* The widths of the fields in a piece's offset, which split_range.cl explains. */
enum { SHIFT_BITS = 6, PIECE_BITS = 16, GROUP_COUNT_BITS = 41 };
enum { MAX_DIMS = 3, LARGEST_CHOSEN_GROUP = 64 };

void launch_write_prefix(const device *on, text *source)
{
    if (on->splits_launches)
        text_format(source, "#define SKL_SHIFT_BITS %d\n#define SKL_PIECE_BITS %d\n%s", SHIFT_BITS,
                    PIECE_BITS, split_range_cl);
}

static skl_status enqueue(launch *ready, int dims, const size_t *offset, const size_t *global,
                          const size_t *group)
{
    device *on = ready->on;
    RETURN_IF_ERROR(OPENCL_CALL(on, clEnqueueNDRangeKernel, on->queue, ready->kernel, (cl_uint)dims,
                                offset, global, group, 0, NULL,
                                timing_event(on, "kernel", ready->label, 0)));
    return device_count_command(on);
}

static bool fits_32_bits(int dims, const size_t *global)
{
    uint32_t items = 1;
    for (int d = 0; d < dims; d++)
        if (__builtin_mul_overflow(items, global[d], &items))
            return false;
    return true;
}

/* A range cut into pieces of 2^shift work-groups in each dimension. */
typedef struct {
    size_t group[MAX_DIMS];  /* work-items in a work-group */
    size_t groups[MAX_DIMS]; /* work-groups in the whole range */
    size_t shift[MAX_DIMS], pieces[MAX_DIMS];
} split_range;

/* Starts with one piece that covers the range, and halves its longest side until it fits. */
static skl_status plan_pieces(int dims, const size_t *global, const size_t *group,
                              split_range *plan)
{
    size_t piece[MAX_DIMS];
    for (int d = 0; d < dims; d++) {
        /* All pieces need the same work-group, so the driver cannot be left to choose it. The
         * choice here is the largest power of two that divides the first dimension, up to a cap. */
        size_t lowest_bit = global[d] & -global[d];
        size_t chosen = d == 0 ? min_of(lowest_bit, LARGEST_CHOSEN_GROUP) : 1;
        plan->group[d] = group ? group[d] : chosen;
        plan->groups[d] = global[d] / plan->group[d];
        if (plan->groups[d] >> GROUP_COUNT_BITS)
            return FAIL(SKL_ERR_ARGUMENT, "%zu work-groups are too many", plan->groups[d]);
        plan->shift[d] = (size_t)log2_floor(2 * plan->groups[d] - 1); /* log2, rounded up */
        piece[d] = plan->group[d] << plan->shift[d];
    }
    while (!fits_32_bits(dims, piece)) {
        int longest = 0;
        for (int d = 1; d < dims; d++)
            if (plan->shift[d] > plan->shift[longest])
                longest = d;
        assert(plan->shift[longest] > 0); /* one work-group fits */
        plan->shift[longest]--;
        piece[longest] /= 2;
    }
    for (int d = 0; d < dims; d++) {
        plan->pieces[d] = divide_up(plan->groups[d], (size_t)1 << plan->shift[d]);
        if (plan->pieces[d] > 1 << PIECE_BITS)
            return FAIL(SKL_ERR_ARGUMENT, "the range has too many work-items");
    }
    return SKL_OK;
}

static skl_status enqueue_in_pieces(launch *ready, int dims, const size_t *global,
                                    const size_t *group)
{
    split_range plan = {.pieces = {1, 1, 1}};
    RETURN_IF_ERROR(plan_pieces(dims, global, group, &plan));
    for (size_t number = 0; number < plan.pieces[0] * plan.pieces[1] * plan.pieces[2]; number++) {
        size_t offset[MAX_DIMS], size[MAX_DIMS], rest = number;
        for (int d = 0; d < dims; d++) {
            size_t piece = rest % plan.pieces[d], full = (size_t)1 << plan.shift[d];
            rest /= plan.pieces[d];
            size[d] = min_of(full, plan.groups[d] - piece * full) * plan.group[d];
            offset[d] = (plan.groups[d] << PIECE_BITS | piece) << SHIFT_BITS | plan.shift[d];
        }
        RETURN_IF_ERROR(enqueue(ready, dims, offset, size, plan.group));
    }
    return SKL_OK;
}

skl_status launch_run_range(launch *ready, int dims, const size_t *global, const size_t *group)
{
    assert(dims >= 1 && dims <= MAX_DIMS);
    device *on = ready->on;
    skl_status status = opencl_check(on, ready->code, "clSetKernelArg");
    if (status == SKL_OK)
        status = on->splits_launches && !fits_32_bits(dims, global)
                     ? enqueue_in_pieces(ready, dims, global, group)
                     : enqueue(ready, dims, NULL, global, group);
    if (status != SKL_OK)
        return FAIL(status, "cannot run \"%s\": %s", ready->label, message_buffer());
    on->monitor->counters[KERNEL_LAUNCHES]++;
    /* NVIDIA's driver starts a kernel without being told to flush. */
    return on->ptx ? SKL_OK : device_flush(on);
}

skl_status launch_run(launch *ready, uint64_t groups, size_t group_size)
{
    size_t global = groups * group_size;
    return groups == 0 ? SKL_OK : launch_run_range(ready, 1, &global, &group_size);
}
