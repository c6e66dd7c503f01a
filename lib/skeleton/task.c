#include "skeleton/task.h"

#include "function/stack.h"

enum {
    ARGS_DESCRIPTION = 512,
    /* Estimates of how many elements a template itself keeps in private memory at once. */
    PRIVATE_ELEMENTS = 2,
    PRIVATE_ELEMENTS_WITH_OPERATOR = 12
};

api_call skeleton_open_call(const char *name, const skl_function *f, const skl_function *op,
                            const skl_vector *x, const skl_vector *y, const skl_arg *args,
                            const skl_vector *out, const char *more)
{
    const skl_function *function = f ? f : op;
    const skl_vector *vector = x ? x : y ? y : out;
    api_call call = function ? call_open(function->context, name) : vector_open_call(vector, name);
    if (call.context && call.context->checks) {
        char described[ARGS_DESCRIPTION];
        describe_args(args, !f, described, sizeof described);
        call_check_same(&call,
                        "\"%s\" #%" PRIu64 " #%" PRIu64 ", inputs #%" PRIu64 " #%" PRIu64
                        "%s, output #%" PRIu64 "%s",
                        function ? function_name(function) : "", function_serial(f),
                        function_serial(op), vector_serial(x), vector_serial(y), described,
                        vector_serial(out), more);
    }
    return call;
}

/* The arrays at the end are left unset: clearing them would double the cost of a small call. */
void task_begin(skeleton_task *task, api_call *call)
{
    task->call = call;
    task->context = call->context;
    task->x = NULL;
    task->f = (closure){.bindings = task->f_bindings};
    task->op = (closure){.bindings = task->op_bindings};
    task->cuts = NULL;
    task->output = NULL;
    task->widest = task->local_bytes = task->private_bytes = 0;
    task->is_costly = task->uses_work_item_ids = task->writes_arguments = task->reads_by_index =
        false;
    task->operand_count = 0;
}

const operand *task_operand(const skeleton_task *task, const skl_vector *vector, operand_role role)
{
    for (int i = 0; i < task->operand_count; i++)
        if (task->operands[i].vector == vector && task->operands[i].role == role)
            return &task->operands[i];
    return NULL;
}

bool task_uses(const skeleton_task *task, const skl_vector *vector)
{
    for (int i = 0; i < task->operand_count; i++)
        if (view_reads(task->operands[i].vector, vector))
            return true;
    return false;
}

/* Finds the operand, or adds it. NULL if there are too many, which stops the call. */
static operand *add_operand(skeleton_task *task, skl_vector *vector, operand_role role, bool writes)
{
    operand *found = (operand *)task_operand(task, vector, role);
    if (!found && task->operand_count == MAX_OPERANDS) {
        if (!task->call->stopped)
            call_record_shared(task->call, FAIL(SKL_ERR_ARGUMENT,
                                                "one call takes %d vectors at most", MAX_OPERANDS));
        return NULL;
    }
    if (!found) {
        found = &task->operands[task->operand_count++];
        *found = (operand){.vector = vector, .role = role};
    }
    found->writes |= writes;
    return found;
}

/* ---- Checking and collecting the operands ---- */

/* A vector argument must have the distribution that its kind needs. The message goes on from the
 * parameter's name. */
static skl_status check_distribution(const skeleton_task *task, const binding *bound)
{
    skl_distribution found = skl_vector_distribution(bound->vector);
    const char *name = distribution_name(found);
    if (bound->kind == ARG_EACH)
        return vector_check_length(bound->vector, task->x->store.length);
    if (bound->kind != ARG_WHOLE && found != SKL_BLOCK && found != SKL_REDUCE)
        return FAIL(SKL_ERR_STATE,
                    "needs a device's own block, but the vector is %s; call "
                    "skl_vector_distribute(vector, SKL_BLOCK) first",
                    name);
    if (bound->kind == ARG_WHOLE && bound->vector->is_wrapped)
        return FAIL(SKL_ERR_STATE,
                    "needs the whole vector, but it wraps an array and so stays SKL_BLOCK; pass a "
                    "new vector that is %s, and move the elements with skl_vector_copy",
                    bound->writes ? "SKL_REDUCE" : "SKL_COPY");
    if (bound->kind == ARG_WHOLE && bound->writes && found != SKL_REDUCE)
        return FAIL(SKL_ERR_STATE,
                    "may write the whole vector, but it is %s; call skl_vector_accumulate first, "
                    "or make it a pointer to const",
                    name);
    if (bound->kind == ARG_WHOLE && !bound->writes && found != SKL_COPY)
        return FAIL(SKL_ERR_STATE,
                    "needs the whole vector, but it is %s; call "
                    "skl_vector_distribute(vector, SKL_COPY) first",
                    name);
    return SKL_OK;
}

static void collect_closure(skeleton_task *task, const closure *of);

/* Adds the operands that are needed to read a vector's elements by index: the vector itself if it
 * is stored or a gather view, and for a map or zip view whatever that is computed from. */
static void collect_elements(skeleton_task *task, skl_vector *vector)
{
    if (task->call->stopped)
        return;
    if (vector->closure) {
        collect_closure(task, vector->closure);
    } else if (vector->pattern) {
        vector_require(task->call, vector->gathered, TO_COMPUTE, "the input of a gather view");
        add_operand(task, vector, BY_INDEX, false);
        task->widest = max_of(task->widest, max_of(vector->store.type->size, sizeof(cl_uint)));
    } else if (!vector->is_view) {
        add_operand(task, vector, BY_INDEX, false);
        task->widest = max_of(task->widest, vector->store.type->size);
    } else if (vector->cut_like) {
        add_operand(task, vector, BY_INDEX, false); /* an index view, which only offers its cuts */
    }
}

void task_add_window(skeleton_task *task, skl_vector *vector, const char *what)
{
    vector_require(task->call, vector, TO_READ, what);
    if (!task->call->stopped && add_operand(task, vector, AS_OWN, false))
        task->widest = max_of(task->widest, vector->store.type->size);
}

static void collect_binding(skeleton_task *task, const closure *of, int position)
{
    const binding *bound = &of->bindings[position];
    bool points = of->function->parameters[position].as->passed != BY_VALUE;
    task->local_bytes += bound->kind == ARG_LOCAL ? bound->size : 0;
    if (bound->kind == ARG_AROUND)
        task_add_window(task, bound->vector, "a vector of skl_around");
    if (!bound->vector || bound->kind == ARG_AROUND)
        return;
    vector_use use = points ? TO_READ : TO_COMPUTE;
    vector_require(task->call, bound->vector, bound->writes ? TO_WRITE : use, "a vector argument");
    if (!task->call->stopped)
        call_record_shared(task->call,
                           closure_prefix_error(of, position, check_distribution(task, bound)));
    task->writes_arguments |= bound->writes;
    task->reads_by_index |= bound->kind == ARG_EACH && of == &task->f;
    if (bound->kind == ARG_EACH && !points)
        collect_elements(task, bound->vector);
    if (task->call->stopped || !points)
        return;
    operand *added = add_operand(task, bound->vector, role_of(bound), bound->writes);
    if (added)
        added->is_pointed_into = true;
}

static void collect_closure(skeleton_task *task, const closure *of)
{
    if (task->call->stopped)
        return;
    const signature *traits = &of->function->signature;
    task->is_costly |= traits->has_loops && of != &task->op;
    task->uses_work_item_ids |= traits->uses_work_item_ids;
    task->private_bytes += traits->private_bytes;
    for (int i = of->unbound; i < traits->count && !task->call->stopped; i++)
        collect_binding(task, of, i);
}

void task_set_input(skeleton_task *task, skl_vector *x)
{
    vector_require(task->call, x, TO_COMPUTE, "the input");
    task->x = x;
    collect_elements(task, x);
}

void task_add_input(skeleton_task *task, skl_vector *stored)
{
    collect_elements(task, stored);
}

void task_set_function(skeleton_task *task, skl_function *f, const leading_parameters *leading,
                       const skl_arg *args)
{
    closure_bind(task->call, f, leading, args, &task->f);
    collect_closure(task, &task->f);
}

void task_set_operator(skeleton_task *task, skl_function *op, const element_type *elements,
                       const skl_arg *args)
{
    if (!task->call->stopped)
        call_record_shared(task->call, function_require_operator(task->context, op, elements));
    closure_bind(
        task->call, op,
        &(leading_parameters){.use = IN_OPERATOR, .unbound = 2, .types = {elements, elements}},
        args, &task->op);
    collect_closure(task, &task->op);
}

static skl_status check_output(const skeleton_task *task, const skl_vector *out,
                               const element_type *type)
{
    if (out->store.type != type)
        return FAIL(SKL_ERR_TYPE, "the result's elements are %s, but the output holds %s",
                    type ? type->name : task->f.function->result.as->declared,
                    out->store.type->name);
    skl_status status = vector_check_length(out, task->x->store.length);
    if (status != SKL_OK)
        return FAIL(status, "the output %s", message_buffer());
    for (int i = 0; i < task->operand_count; i++)
        if (task->operands[i].vector == out && task->operands[i].is_pointed_into)
            return FAIL(SKL_ERR_ARGUMENT, "the output is a vector that an argument points into");
    return SKL_OK;
}

void task_set_output(skeleton_task *task, skl_vector *out, const element_type *type)
{
    vector_require(task->call, out, TO_WRITE, "the output");
    if (!task->call->stopped)
        call_record_shared(task->call, check_output(task, out, type));
    if (!task->call->stopped)
        task->output = add_operand(task, out, AS_OUTPUT, true);
}

void task_set_result(skeleton_task *task, skl_vector *out)
{
    if (task->call->stopped)
        return;
    const skl_function *f = task->f.function;
    bool by_value = f->result.as->passed == BY_VALUE;
    if (!f->result.is_void || !by_value)
        task_set_output(task, out, by_value ? f->result.type : NULL);
    else if (out)
        call_record_shared(task->call,
                           FAIL(SKL_ERR_TYPE, "\"%s\" returns nothing, so the output must be NULL",
                                function_name(f)));
}

uint64_t task_private_bytes(const skeleton_task *task)
{
    size_t largest = task_widest_with_output(task);
    size_t elements = task->op.function ? PRIVATE_ELEMENTS_WITH_OPERATOR : PRIVATE_ELEMENTS;
    return task->private_bytes + elements * largest;
}

size_t task_fit_group(const skeleton_task *task, const device *on, size_t group)
{
    return stack_fit_group(on, task_private_bytes(task), group);
}
