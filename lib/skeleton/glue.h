/* Ties a call's recipes to a template: finds or builds the kernel, and sets their arguments.
 *
 * The glue gives a template these, where AT(name) reads a vector at the local index skl_i:
 *
 *     SKL_PARAMETERS, SKL_ARGUMENTS   the recipes' parameters and their names, each with a comma
 *     SKL_BIND                        the statements that a kernel starts with
 *     SKL_STREAMS(DO)                 DO(type, name) for each vector that is read by index
 *     skl_x, SKL_X(AT)                the input's type and its element
 *     skl_result, SKL_F(AT, ...)      f's type and a call with its open parameters
 *     skl_parameter0, skl_parameter1            the types of those
 *     skl_value, SKL_OP(a, b), SKL_IDENTITY
 *     SKL_IN_PLACE                    if asked for: the name of the stream that is also the output
 */
#ifndef SKELETON_GLUE_H
#define SKELETON_GLUE_H

#include "function/kernel.h"
#include "skeleton/task.h"

/* What a device reads a stencil's window from. */
typedef struct {
    place part;
    buffer halo;
} window_memory;

/* The parts of a call that one kernel uses. Any may be missing. */
typedef struct {
    /* The input is a vector or view, or else plain elements of a type. With a type alone, the
     * template reads its input by itself. */
    const skl_vector *x;
    const element_type *x_type;
    const place *array;

    const closure *f, *op;
    const element_type *value_type; /* in place of op: addition of this type */
    const char *outside;          /* for a stencil: gives skl_outside(), and declares its window */
    const window_memory *windows; /* and these, by parameter, for those of skl_around */
    bool finds_in_place;          /* gives SKL_IN_PLACE, if there is such a stream */
} kernel_inputs;

/* The template's own arguments come next. `settings` has MAX_SETTINGS entries. */
skl_status task_start_kernel(const skeleton_task *task, int local, const kernel_template *template,
                             const kernel_setting *settings, const kernel_inputs *inputs,
                             launch *started);

/* Passes `count` as the kernel's last argument, and launches at least that many work-items. */
skl_status launch_for_each(const skeleton_task *task, launch *ready, uint64_t count);

/* Sets what a binding stands for. A pointer is followed by its offset, if asked. */
void task_set_kernel_argument(const skeleton_task *task, int local, const closure *of, int position,
                              bool with_offset, launch *to);

/* The same kernel's later passes: the operator alone, on plain elements. */
kernel_inputs inputs_for_partials(const kernel_inputs *first, const place *array);
const element_type *inputs_value_type(const kernel_inputs *inputs);

#endif
