/* The one path by which every skeleton binds its arguments, brings its operands to the devices,
 * and hands its results back. In between, a skeleton only starts kernels (see glue.h).
 *
 * Each step does nothing once the call has stopped, so a skeleton runs through all of them. */
#ifndef SKELETON_TASK_H
#define SKELETON_TASK_H

#include "skeleton/closure.h"

enum { MAX_OPERANDS = 64 };

typedef enum {
    BY_INDEX, /* the element at the current index, so in the working cuts */
    AS_OWN,   /* each device's part, in the vector's own cuts */
    AS_WHOLE,
    AS_OUTPUT
} operand_role;

static inline operand_role role_of(const binding *bound)
{
    return bound->kind == ARG_EACH ? BY_INDEX : bound->kind == ARG_OWN ? AS_OWN : AS_WHOLE;
}

typedef struct {
    skl_vector *vector;
    operand_role role;
    bool writes, is_pointed_into;
    storage *store;     /* what the kernels use */
    storage *temporary; /* the same, if the vector's own layout would not do */

    /* For a gather view: the vector that `store` belongs to, and each device's ghosts. */
    skl_vector *stored_source;
    struct device_array *ghosts;
} operand;

typedef struct {
    api_call *call;
    skl_context *context;

    skl_vector *x;           /* gives the length; NULL for a launch */
    closure f, op;           /* either may have no function */
    const struct cuts *cuts; /* the working cuts; task_prepare chooses them unless they are set */
    operand *output;

    /* What the kernel's shape depends on. */
    size_t widest;          /* the largest element that is read by index */
    size_t local_bytes;     /* of skl_local arguments */
    uint64_t private_bytes; /* of all functions, for one work-item */
    bool is_costly;         /* f or a view has loops */
    bool asks_ids, writes_arguments, reads_by_index;

    int operand_count;
    operand operands[MAX_OPERANDS];
    binding f_bindings[MAX_PARAMETERS], op_bindings[MAX_PARAMETERS];
} skeleton_task;

/* The entry for a skeleton's public call, after check=on has compared its arguments. Any of the
 * handles may be NULL. `more` tells of whatever else must be alike on all ranks. */
api_call skeleton_open_call(const char *name, const skl_function *f, const skl_function *op,
                            const skl_vector *x, const skl_vector *y, const skl_arg *args,
                            const skl_vector *out, const char *more);

void task_begin(skeleton_task *task, api_call *call);

/* Steps that only check, in this order. A refused call has changed nothing. */
void task_set_input(skeleton_task *task, skl_vector *x);
void task_add_input(skeleton_task *task, skl_vector *stored); /* a further one, already checked */
void task_set_function(skeleton_task *task, skl_function *f, const leading_parameters *head,
                       const skl_arg *args);
void task_set_operator(skeleton_task *task, skl_function *op, const element_type *elements,
                       const skl_arg *args);
void task_set_output(skeleton_task *task, skl_vector *out, const element_type *type);

/* The same, for elements that f returns. */
void task_set_result(skeleton_task *task, skl_vector *out);

/* A vector under a stencil's window. It is brought to the devices AS_OWN, in any distribution. */
void task_add_window(skeleton_task *task, skl_vector *vector, const char *what);

/* The size for work-groups that would best have `group` work-items: less if a CPU's stack could not
 * hold their private data. */
size_t task_fit_group(const skeleton_task *task, const device *on, size_t group);

/* What one work-item keeps in private memory: the functions' data, and the template's elements. */
uint64_t task_private_bytes(const skeleton_task *task);

/* The size of the largest element that the task reads by index or writes. */
static inline size_t task_widest_with_output(const skeleton_task *task)
{
    return max_of(task->widest, task->output ? task->output->vector->store.type->size : 0);
}

/* Visits this rank's devices for as long as nothing has failed. */
#define FOR_EACH_DEVICE(d, task) \
    for (int(d) = 0; (task)->call->status == SKL_OK && (d) < (task)->context->local_count; (d)++)

/* One device's share of a call. */
typedef struct {
    const skeleton_task *task;
    int local;
    device *on;
} device_task;

static inline device_task task_on_device(const skeleton_task *task, int local)
{
    return (device_task){task, local, &task->context->devices[local]};
}

static inline range task_part(const skeleton_task *task, int local)
{
    return cuts_part(task->cuts, task->context->first_device + local);
}

/* The start of a device's working part in a storage that covers it. */
static inline place task_place(const skeleton_task *task, const storage *in, int local)
{
    return storage_place(in, local, task_part(task, local).first);
}

static inline bool gathers_in_place(const skeleton_task *task, const skl_vector *view)
{
    return view->pattern && cuts_equal(&view->store.cuts, task->cuts);
}

/* Whether a vector is an operand in any role, or is read through a gather view. */
bool task_uses(const skeleton_task *task, const skl_vector *vector);

const operand *task_operand(const skeleton_task *task, const skl_vector *vector, operand_role role);

#endif
