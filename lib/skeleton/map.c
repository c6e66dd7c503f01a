/* skl_map and skl_zip. The inputs are bound to f's first parameters, as skl_each would bind them,
 * so a zip is a map with one more binding. map_device.c launches the kernels. */
#include "skeleton/prepare.h"

static skl_status map_or_zip(api_call *call, skl_function *f, const leading_parameters *leading,
                             const skl_arg *args, skl_vector *out)
{
    skeleton_task task;
    task_begin(&task, call);
    for (int i = 0; i < leading->elements; i++)
        vector_require(call, leading->vectors[i], TO_COMPUTE,
                       i == 0 ? "the input" : "the second input");
    task.x = leading->vectors[0]; /* only for its length: f's bindings make it an operand */
    task_set_function(&task, f, leading, args);
    task_set_result(&task, out);
    task_execute_map(&task);
    return call_end_collective(call);
}

skl_status skl_map(skl_function *f, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    api_call call = skeleton_open_call("skl_map", f, NULL, x, NULL, args, out, "");
    return map_or_zip(&call, f, &(leading_parameters){.elements = 1, .vectors = {x}}, args, out);
}

skl_status skl_zip(skl_function *f, skl_vector *x, skl_vector *y, const skl_arg *args,
                   skl_vector *out)
{
    api_call call = skeleton_open_call("skl_zip", f, NULL, x, y, args, out, "");
    return map_or_zip(&call, f, &(leading_parameters){.elements = 2, .vectors = {x, y}}, args, out);
}
