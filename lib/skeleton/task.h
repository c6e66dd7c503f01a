/* A task is one call of a skeleton: its functions, and its operands, which are the vectors that it
 * reads and writes. Every skeleton goes through the same steps. These are for a function of one
 * element; scan.c shows them for an operator:
 *
 *     api_call call = skeleton_open_call("skl_name", ...);
 *     skeleton_task task;
 *     task_begin(&task, &call);
 *     task_set_input(&task, x);                checks, which also collect the operands
 *     task_set_function(&task, f, &(leading_parameters){.unbound = 1, .types = {type}}, args);
 *     task_set_result(&task, out);
 *     task_prepare(&task);                     brings the operands to the devices (prepare.h)
 *     FOR_EACH_DEVICE (d, &task)
 *         call_record_local(&call, ...);       launches kernels (glue.h)
 *     call_agree_if_return_mode(&call);        only if the skeleton itself has sent messages
 *     task_finish(&task);                      records what the kernels have written
 *     return call_end_collective(&call);
 *
 * The steps need no guards, and their handles may be NULL: a step that finds a fault stops the
 * call, and the later ones then only clean up. The skeleton's own code must test call.stopped
 * before it looks into a handle.
 *
 * The working cuts say which indices each device computes. A parameter named `local` is a device's
 * number within this rank. Where a comment calls a function "local", it sends no messages. A
 * "collective" one must be reached by all ranks, even one that has failed. */
#ifndef SKELETON_TASK_H
#define SKELETON_TASK_H

#include "skeleton/closure.h"

enum { MAX_OPERANDS = 64 };

typedef enum {
    BY_INDEX, /* the element at the current index, so it is needed in the working cuts */
    AS_OWN,   /* each device's part, in the vector's own cuts */
    AS_WHOLE, /* all of it on each device: a copy, or the private copies of SKL_REDUCE */
    AS_OUTPUT /* replaced entirely, in the working cuts */
} operand_role;

static inline operand_role role_of(const binding *bound)
{
    return bound->kind == ARG_EACH ? BY_INDEX : bound->kind == ARG_OWN ? AS_OWN : AS_WHOLE;
}

/* A vector that is used in several roles is an operand once for each. */
typedef struct {
    skl_vector *vector;
    operand_role role;
    bool writes;
    bool is_pointed_into; /* a function gets a pointer into it, and not an element by value */

    /* The rest is set by task_prepare. */
    storage *store;     /* what the kernels use: the vector's own storage, or `temporary` */
    storage *temporary; /* in the working cuts, if the vector's own are others */

    /* For a gather view: the vector that `store` belongs to, and each device's ghosts. */
    skl_vector *stored_source;
    struct device_array *ghosts;
} operand;

typedef struct {
    api_call *call;
    skl_context *context;

    skl_vector *x;           /* the input, which gives the length; NULL for skl_launch */
    closure f, op;           /* the function and the operator; `function` is NULL if unused */
    const struct cuts *cuts; /* the working cuts; task_prepare chooses them unless they are set */
    operand *output;         /* NULL if there is none */

    /* What skeletons choose their kernels' shapes by. */
    size_t widest;           /* the size of the largest element that is read by index */
    size_t local_bytes;      /* of skl_local arguments */
    uint64_t private_bytes;  /* of all functions, for one work-item */
    bool is_costly;          /* f or a view has a loop, so arithmetic may outweigh memory traffic */
    bool uses_work_item_ids; /* a function asks which work-item it is in */
    bool writes_arguments;   /* a function may write a vector through a pointer */
    bool reads_by_index;     /* f has a parameter that is bound to a vector's current element */

    int operand_count;
    operand operands[MAX_OPERANDS];
    binding f_bindings[MAX_PARAMETERS], op_bindings[MAX_PARAMETERS];
} skeleton_task;

/* Opens a skeleton's public call, in the context of the first handle that is not NULL. With
 * check=on, it also makes sure that all ranks pass the same handles and arguments. `more` describes
 * whatever else must be the same on all ranks, or is "". */
api_call skeleton_open_call(const char *name, const skl_function *f, const skl_function *op,
                            const skl_vector *x, const skl_vector *y, const skl_arg *args,
                            const skl_vector *out, const char *more);

void task_begin(skeleton_task *task, api_call *call);

/* The task_set and task_add steps check what they are given and note its operands. They change no
 * vector, so a refused call has changed nothing. Take them in this order: the input, the function,
 * the operator, the output. */
void task_set_input(skeleton_task *task, skl_vector *x);

/* A further input of the same length, which the caller has checked. */
void task_add_input(skeleton_task *task, skl_vector *stored);

/* `leading` says what f's first parameters take, and `args` are for the rest. */
void task_set_function(skeleton_task *task, skl_function *f, const leading_parameters *leading,
                       const skl_arg *args);

/* `op` must combine two elements of this type into one. */
void task_set_operator(skeleton_task *task, skl_function *op, const element_type *elements,
                       const skl_arg *args);

/* `out` must have this element type, and the input's length. It may be the input, or a vector that
 * a view or an argument reads. A kernel that reads other indices than the one that it writes would
 * then race with itself. Its skeleton must refuse that case, or work on a copy. task_uses finds it,
 * if it is asked before this step makes `out` an operand. */
void task_set_output(skeleton_task *task, skl_vector *out, const element_type *type);

/* task_set_output for the type that f returns. A void f is accepted with a NULL `out`, and
 * leaves task->output NULL. A skeleton that needs a result first records REQUIRED(out, ...). */
void task_set_result(skeleton_task *task, skl_vector *out);

/* A vector under a stencil's window. It is brought to the devices AS_OWN, in any distribution. */
void task_add_window(skeleton_task *task, skl_vector *vector, const char *what);

/* Returns `group`, or a smaller work-group size if a CPU device's stack could not hold the private
 * data of so many work-items. */
size_t task_fit_group(const skeleton_task *task, const device *on, size_t group);

/* What one work-item keeps in private memory: the functions' data, and the template's elements. */
uint64_t task_private_bytes(const skeleton_task *task);

/* The size of the largest element that the task reads by index or writes. */
static inline size_t task_widest_with_output(const skeleton_task *task)
{
    return max_of(task->widest, task->output ? task->output->vector->store.type->size : 0);
}

/* Loops over this rank's devices. It ends at the first failure, and does not start after one, so
 * its body needs no guard before its first step. It must hold nothing collective. */
#define FOR_EACH_DEVICE(d, task) \
    for (int(d) = 0; (task)->call->status == SKL_OK && (d) < (task)->context->local_count; (d)++)

/* One device's share of a task. `on` is the device whose number in this rank is `local`. */
typedef struct {
    const skeleton_task *task;
    int local;
    device *on;
} device_task;

static inline device_task task_on_device(const skeleton_task *task, int local)
{
    return (device_task){task, local, &task->context->devices[local]};
}

/* The global indices that one of this rank's devices computes. The range may be empty. */
static inline range task_part(const skeleton_task *task, int local)
{
    return cuts_part(task->cuts, task->context->first_device + local);
}

/* The start of a device's working part in a storage that covers it. */
static inline place task_place(const skeleton_task *task, const storage *in, int local)
{
    return storage_place(in, local, task_part(task, local).first);
}

/* Whether a vector is a gather view that kernels read straight from the gathered vector. That takes
 * working cuts that are those of its pattern's source. */
static inline bool gathers_in_place(const skeleton_task *task, const skl_vector *view)
{
    return view->pattern && cuts_equal(&view->store.cuts, task->cuts);
}

/* Whether a vector is an operand in any role, or is read through a gather view. */
bool task_uses(const skeleton_task *task, const skl_vector *vector);

/* NULL if the vector is not an operand in that role. */
const operand *task_operand(const skeleton_task *task, const skl_vector *vector, operand_role role);

#endif
