/* Ties a call's recipes to a template: finds or builds the kernel, and sets their arguments.
 *
 * The glue gives a template these, where AT(name) reads a vector at the local index skl_i:
 *
 *     SKL_PARAMETERS, SKL_ARGUMENTS   the recipes' parameters and their names, each with a comma
 *     SKL_BIND                        the statements that a kernel starts with
 *     SKL_STREAMS(DO)                 DO(type, name) for each vector that is read by index
 *     skl_x, SKL_X(AT)                the input's type and its element
 *     skl_result, SKL_F(AT, ...)      f's type and a call with its open parameters
 *     skl_open0, skl_open1            the types of those
 *     skl_value, SKL_OP(a, b), SKL_IDENTITY
 *     SKL_IN_PLACE                    if asked for: the name of the stream that is also the output
 */
#ifndef SKELETON_BODY_H
#define SKELETON_BODY_H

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
    const place *plain;

    const recipe *f, *op;
    const element_type *sum_type; /* in place of op: addition of this type */
    const char *outside;          /* for a stencil: gives skl_outside(), and declares its window */
    const window_memory *windows; /* and these, by parameter, for those of skl_around */
    bool finds_in_place;          /* gives SKL_IN_PLACE, if there is such a stream */
} kernel_body;

/* The template's own arguments come next. `settings` has MAX_SETTINGS entries. */
skl_status body_start(const skeleton_task *task, int local, const kernel_template *template,
                      const uint64_t *settings, const kernel_body *body, launch *started);

#define SETTINGS(...) ((const uint64_t[MAX_SETTINGS]){__VA_ARGS__})

/* Sets what a binding stands for. A pointer is followed by its offset, if asked. */
void body_set_argument(const skeleton_task *task, int local, const recipe *of, int position,
                       bool with_offset, launch *to);

/* The same kernel's later passes: the operator alone, on plain elements. */
kernel_body body_for_plain(const kernel_body *first, const place *plain);
const element_type *body_value_type(const kernel_body *body);

#endif
