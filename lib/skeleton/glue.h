/* Starts a kernel that applies a task's functions to its vectors.
 *
 * A template in kernels/ knows neither the element types nor the functions, and not how many
 * arguments those take. It is written in terms of the typedefs and macros below, the glue, which
 * glue.c generates for each combination. A skeleton launches one on each device whose
 * part is not empty, like this:
 *
 *     #include "kernels/name.cl.h"
 *     #include "kernels/packet.cl.h"
 *     static const kernel_template template = {.name = "name", .files = {packet_cl, name_cl}};
 *     ...
 *     launch kernel;
 *     RETURN_IF_ERROR(task_start_kernel(task, local, &template, SETTINGS({"SKL_ROWS", rows}),
 *                                       &(kernel_inputs){.x = task->x, .f = &task->f}, &kernel));
 *     launch_place(&kernel, task_place(task, task->output->store, local));
 *     return launch_for_each(task, &kernel, range_count(task_part(task, local)));
 *
 * That fits this kernel in kernels/name.cl, if f has one unbound parameter. In a file with several
 * kernels, put each within #ifdef SKL_KERNEL_name.
 *
 *     __kernel void skl_name(SKL_PARAMETERS __global skl_result *out, ulong out_at, ulong count)
 *     {
 *         SKL_BIND
 *         const ulong skl_i = get_global_id(0);
 *         if (skl_i < count)
 *             out[out_at + skl_i] = SKL_F(SKL_DIRECTLY, SKL_X(SKL_DIRECTLY));
 *     }
 *
 * Every template gets:
 *
 *     SKL_PARAMETERS    the parameters that x, f and op need, each followed by a comma. They come
 *                       first in the kernel, and in each function that uses the macros below
 *     SKL_ARGUMENTS     their names, each followed by a comma, for calling such a function
 *     SKL_BIND          the kernel's first statement, which adds each pointer's offset to it
 *     SKL_STREAMS(DO)   DO(type, name) for each array that is read by index, which is a "stream"
 *
 * The rest depends on the kernel_inputs. SKL_X and SKL_F read the streams at the index skl_i, a
 * variable that the template must declare, and which counts from the start of the device's part.
 * Their argument AT says how: SKL_DIRECTLY or SKL_FROM_PACKET, both from packet.cl.
 *
 *     skl_x, SKL_X(AT)                the input's type, and its element
 *     skl_x_at(SKL_ARGUMENTS i)       from packet.cl: its element at any index of the part
 *     skl_result, SKL_F(AT, ...)      f's result type, and a call with its unbound parameters
 *     skl_parameter0, skl_parameter1  the types of those parameters
 *     SKL_RETURNS                     0 if f returns void, and otherwise 1
 *     skl_value, SKL_OP(a, b)         the operator's type, and a call
 *     SKL_IDENTITY                    the operator's identity
 *     SKL_IN_PLACE                    the stream that is also the output: see finds_in_place
 */
#ifndef SKELETON_GLUE_H
#define SKELETON_GLUE_H

#include "function/template.h"
#include "skeleton/task.h"

/* What a device reads a stencil's window from. */
typedef struct {
    place part;
    buffer halo;
} window_memory;

/* The parts of a task that one kernel uses. Any may be left out. */
typedef struct {
    /* The input is either `x`, a vector or view among the task's operands, or else elements of
     * `x_type` at `array`. With `x_type` alone there is no SKL_X, and the template reads its input
     * by itself. */
    const skl_vector *x;
    const element_type *x_type;
    const place *array;

    const closure *f, *op;
    const element_type *value_type; /* without op: skl_value, for which SKL_OP is addition */

    /* For a stencil: the OpenCL C expression for cells outside the grid, and an entry for each
     * parameter of f, which is set for those that take skl_around. */
    const char *outside;
    const window_memory *windows;

    bool finds_in_place; /* defines SKL_IN_PLACE if a stream is the output's own memory */
} kernel_inputs;

/* Local. Finds or builds the kernel for one of this rank's devices, and sets the arguments of
 * SKL_PARAMETERS. The caller then sets the template's own arguments in their order, and launches it
 * (device/launch.h). `settings` comes from SETTINGS, or is NULL. */
skl_status task_start_kernel(const skeleton_task *task, int local, const kernel_template *template,
                             const kernel_setting *settings, const kernel_inputs *inputs,
                             launch *started);

/* Passes `count` as the kernel's last argument, and launches at least that many work-items. */
skl_status launch_for_each(const skeleton_task *task, launch *ready, uint64_t count);

/* Sets the kernel's next argument to what a closure binds to one of its parameters. With
 * `with_offset`, a pointer into a vector takes two arguments: the buffer, and an offset in
 * elements. */
void task_set_kernel_argument(const skeleton_task *task, int local, const closure *of, int position,
                              bool with_offset, launch *to);

/* The inputs for a later pass of a reduction or a scan, which applies the operator of `first` to an
 * array of partial results. */
kernel_inputs inputs_for_partials(const kernel_inputs *first, const place *array);

/* The type that the glue calls skl_value. */
const element_type *inputs_value_type(const kernel_inputs *inputs);

#endif
