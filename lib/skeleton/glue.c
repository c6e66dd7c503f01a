/* The glue comes from one walk over a kernel's inputs: x, f and op, and every view beneath them.
 * The walk lists the kernel's parameters, which are named skl_a0, skl_a1 and so on. It also
 * collects the words of a key, which stands for everything that changes the kernel's source.
 *
 * Each launch walks once, finds the kernel by its key, and sets the listed parameters. Only if the
 * kernel is not in memory does the walk run a second time, and write the glue as it goes. So what
 * is written may depend only on what goes into the key. */
#include "skeleton/glue.h"

#include <assert.h>
#include <string.h>

#include "kernels/gather.cl.h"
#include "skeleton/pattern_data.h"
#include "skeleton/tile.h"

/* x, f and op have up to MAX_BINDINGS bindings each. A binding adds two words to the key, and two
 * more if it is a view with a function of its own. */
enum { MAX_KERNEL_PARAMETERS = 3 * MAX_BINDINGS, MAX_WORDS = 4 * MAX_KERNEL_PARAMETERS + 16 };

typedef enum {
    PARAMETER_BINDING,     /* an additional argument of a function */
    PARAMETER_WINDOW,      /* a vector of skl_around, with its halo */
    PARAMETER_VECTOR,      /* a stored vector that is read by index */
    PARAMETER_FIRST_INDEX, /* the global index at which the device's part starts */
    PARAMETER_ARRAY,       /* an array that is read by index */
    PARAMETER_TABLE,       /* an array that is read anywhere */
    PARAMETER_COUNT        /* a ulong */
} parameter_kind;

typedef struct {
    parameter_kind kind;
    int position;             /* for a binding or a window: which parameter of `of` it is */
    const element_type *type; /* of the elements of a window, a vector, an array or a table */
    union {
        const closure *of;        /* a binding or a window */
        const skl_vector *vector; /* a vector; NULL for the first index */
        place memory;             /* an array or a table */
        uint64_t count;
    };
} kernel_parameter;

typedef struct {
    const skeleton_task *task;
    int local;
    const kernel_inputs *inputs;
    const skl_vector *in_place; /* the output, if the template asks and its memory is read too */

    /* Both are NULL unless this walk writes the glue. */
    kernel_parts *parts;
    text *glue;

    bool gathers; /* it has met a gather view, so the kernel needs gather.cl */
    size_t parameter_count, word_count;
    kernel_parameter parameters[MAX_KERNEL_PARAMETERS];
    uint64_t words[MAX_WORDS];
} walk;

/* ---- The walk ---- */

static void add_to_key(walk *state, uint64_t first, uint64_t second)
{
    assert(state->word_count + 2 <= MAX_WORDS);
    state->words[state->word_count++] = first;
    state->words[state->word_count++] = second;
}

static void add_glue(const walk *state, const char *source)
{
    if (state->glue)
        text_add(state->glue, source);
}

/* Returns the number in the parameter's name. */
static size_t add_parameter(walk *state, kernel_parameter added)
{
    assert(state->parameter_count < MAX_KERNEL_PARAMETERS);
    state->parameters[state->parameter_count] = added;
    return state->parameter_count++;
}

static size_t add_memory(walk *state, parameter_kind kind, const element_type *type, place memory)
{
    return add_parameter(state, (kernel_parameter){kind, .type = type, .memory = memory});
}

static size_t add_count(walk *state, uint64_t count)
{
    return add_parameter(state, (kernel_parameter){PARAMETER_COUNT, .count = count});
}

/* For a vector or the first index. One that several views read is passed, and loaded, once. */
static size_t add_once(walk *state, kernel_parameter wanted)
{
    for (size_t number = 0; number < state->parameter_count; number++) {
        const kernel_parameter *known = &state->parameters[number];
        if (known->kind == wanted.kind && known->vector == wanted.vector)
            return number;
    }
    return add_parameter(state, wanted);
}

static void read_by_index(const walk *state, size_t number)
{
    if (state->glue)
        text_format(state->glue, "AT(skl_a%zu)", number);
}

static void walk_stored(walk *state, const skl_vector *vector)
{
    const element_type *type = vector->store.type;
    size_t number =
        add_once(state, (kernel_parameter){PARAMETER_VECTOR, .type = type, .vector = vector});
    add_to_key(state, number << 8 | ARG_END, (uintptr_t)type);
    read_by_index(state, number);
}

static void walk_index_view(walk *state, const skl_vector *view)
{
    /* An index that is known to fit a uint makes the function's own arithmetic on it cheaper. */
    bool is_small = view->store.length <= UINT32_MAX;
    size_t number = add_once(state, (kernel_parameter){PARAMETER_FIRST_INDEX, .vector = NULL});
    add_to_key(state, number << 8 | ARG_END, is_small);
    if (state->glue)
        text_format(state->glue, "(ulong)(%s)(skl_a%zu + skl_i)", is_small ? "uint" : "ulong",
                    number);
}

/* The slot that a pattern gives the current position: see slots.h. */
static void walk_slot(walk *state, const skl_pattern *pattern)
{
    const pattern_part *part = &pattern->parts[state->local];
    const element_type *type = pattern->index_type;
    if (!pattern->is_of_runs) {
        read_by_index(state, add_memory(state, PARAMETER_ARRAY, type, part->slots.at));
        return;
    }
    size_t starts = add_memory(state, PARAMETER_TABLE, type, part->groups.levels[0].starts.at);
    size_t blocks = add_memory(state, PARAMETER_TABLE, type, part->block_starts.at);
    if (state->glue)
        text_format(state->glue, "skl_run_at_%s(skl_a%zu, skl_a%zu, %d, skl_i)", type->name, starts,
                    blocks, POSITIONS_PER_BLOCK);
}

/* Adds GATHER_BINDINGS parameters at most. Without ghosts, a slot is simply an index into the
 * device's own part of the gathered vector. */
static void walk_gather_view(walk *state, const skl_vector *view)
{
    const skl_pattern *pattern = view->pattern;
    const operand *used = task_operand(state->task, view, BY_INDEX);
    const element_type *type = view->store.type;
    slot_counts counts = pattern->parts[state->local].counts;
    uint64_t first = cuts_start(&pattern->target, pattern->context->first_device + state->local);
    place start = counts.own > 0 ? storage_place(used->store, state->local, first) : (place){0};
    size_t own = add_memory(state, PARAMETER_TABLE, type, start);
    state->gathers = true;
    add_to_key(state, (uintptr_t)pattern->index_type, (uintptr_t)type);
    add_to_key(state, pattern->is_of_runs, !used->ghosts);
    if (used->ghosts) {
        size_t ghosts = add_memory(state, PARAMETER_TABLE, type, used->ghosts[state->local].at);
        size_t below = add_count(state, counts.below);
        size_t own_count = add_count(state, counts.own);
        if (state->glue)
            text_format(state->glue, "SKL_IN_SLOT(%s, skl_a%zu, skl_a%zu, skl_a%zu, skl_a%zu, ",
                        type->name, own, ghosts, below, own_count);
    } else if (state->glue) {
        text_format(state->glue, "skl_a%zu[", own);
    }
    walk_slot(state, pattern);
    add_glue(state, used->ghosts ? ")" : "]");
}

static void walk_closure(walk *state, const closure *of);

/* The expression for a vector's element at the index skl_i. A gather view that is not read in its
 * own cuts has been stored by task_prepare. */
static void walk_element(walk *state, const skl_vector *vector)
{
    if (vector->closure)
        walk_closure(state, vector->closure);
    else if (gathers_in_place(state->task, vector))
        walk_gather_view(state, vector);
    else if (vector->is_view && !vector->pattern)
        walk_index_view(state, vector);
    else
        walk_stored(state, vector);
}

static bool takes_pointer(const closure *of, int position)
{
    return of->function->parameters[position].as->passed != BY_VALUE;
}

/* Gives an argument exactly its parameter's type, so that no other overload can take the call. */
static void write_cast(text *glue, const parameter *to)
{
    if (to->is_bool && to->as->passed == BY_VALUE)
        text_add(glue, "(bool)");
    else if (to->is_void && to->as->passed != LOCAL_POINTER)
        text_format(glue, "(%s %svoid *)",
                    to->as->passed == GLOBAL_POINTER ? "__global" : "__constant",
                    to->as->is_const ? "const " : "");
}

/* A further window shares its frame with the input's, which is the function's first argument. */
static void walk_window(walk *state, const closure *of, int position)
{
    const element_type *type = of->bindings[position].vector->store.type;
    size_t number =
        add_parameter(state, (kernel_parameter){PARAMETER_WINDOW, position, type, .of = of});
    add_to_key(state, ARG_AROUND, (uintptr_t)type);
    if (state->glue)
        text_format(state->glue, "(skl_window(%s)){skl_0.frame, skl_a%zu, skl_a%zu_halo}",
                    type->name, number, number);
}

/* An argument that the kernel passes on as it is, or for skl_each as a pointer to one element. */
static void walk_binding(walk *state, const closure *of, int position)
{
    const binding *bound = &of->bindings[position];
    bool points = bound->vector && takes_pointer(of, position);
    size_t number = add_parameter(state, (kernel_parameter){PARAMETER_BINDING, position, .of = of});
    add_to_key(state, bound->kind == ARG_EACH ? ARG_EACH : ARG_VALUE,
               points ? (uintptr_t)bound->vector->store.type : 0);
    if (!state->glue)
        return;
    write_cast(state->glue, &of->function->parameters[position]);
    text_format(state->glue, bound->kind == ARG_EACH ? "(skl_a%zu + skl_i)" : "skl_a%zu", number);
}

/* A call of the function. Its unbound parameters get the macro's own, skl_0 and skl_1. */
static void walk_closure(walk *state, const closure *of)
{
    const skl_function *function = of->function;
    add_to_key(state, function->key.low, function->key.high + (uint64_t)of->unbound);
    if (state->glue)
        kernel_name_function(state->parts, function, state->glue);
    add_glue(state, "(");
    for (int i = 0; i < function->signature.count; i++) {
        const binding *bound = &of->bindings[i];
        add_glue(state, i > 0 ? ", " : "");
        if (i < of->unbound)
            add_glue(state, i == 0 ? "skl_0" : "skl_1");
        else if (bound->kind == ARG_EACH && !takes_pointer(of, i))
            walk_element(state, bound->vector);
        else if (bound->kind == ARG_AROUND)
            walk_window(state, of, i);
        else
            walk_binding(state, of, i);
    }
    add_glue(state, ")");
}

static const char *type_name(const parameter *of)
{
    return of->type ? of->type->name : of->as->type;
}

static void walk_x(walk *state, const kernel_inputs *inputs)
{
    add_glue(state, "#define SKL_X(AT) ");
    if (inputs->x)
        walk_element(state, inputs->x);
    else
        read_by_index(state, add_memory(state, PARAMETER_ARRAY, inputs->x_type, *inputs->array));
    add_glue(state, "\n");
}

static void walk_f(walk *state, const closure *f)
{
    const skl_function *function = f->function;
    if (state->glue) {
        text_format(state->glue, "typedef %s skl_result;\n#define SKL_RETURNS %d\n",
                    type_name(&function->result), !function->result.is_void);
        for (int i = 0; i < f->unbound; i++)
            text_format(state->glue, "typedef %s skl_parameter%d;\n",
                        type_name(&function->parameters[i]), i);
        text_format(state->glue, "#define SKL_F(AT%s%s) ", f->unbound > 0 ? ", skl_0" : "",
                    f->unbound > 1 ? ", skl_1" : "");
    }
    walk_closure(state, f);
    add_glue(state, "\n");
}

static void walk_op(walk *state, const kernel_inputs *inputs)
{
    if (state->glue)
        text_format(state->glue, "typedef %s skl_value;\n#define SKL_OP(skl_0, skl_1) ",
                    inputs_value_type(inputs)->name);
    if (!inputs->op) {
        add_glue(state, "((skl_0) + (skl_1))\n#define SKL_IDENTITY 0\n");
        return;
    }
    walk_closure(state, inputs->op);
    if (state->glue)
        text_format(state->glue, "\n#define SKL_IDENTITY skl_identity%s()\n",
                    inputs->op->function->suffix);
}

static void walk_in_place(walk *state)
{
    for (size_t number = 0; number < state->parameter_count; number++) {
        const kernel_parameter *next = &state->parameters[number];
        if (next->kind != PARAMETER_VECTOR || next->vector != state->in_place)
            continue;
        add_to_key(state, number, ARG_OWN);
        if (state->glue)
            text_format(state->glue, "#define SKL_IN_PLACE skl_a%zu\n", number);
    }
}

/* It writes the glue into `parts`, unless that is NULL. */
static void walk_inputs(walk *state, kernel_parts *parts)
{
    const kernel_inputs *inputs = state->inputs;
    state->parts = parts;
    state->glue = parts ? &parts->glue : NULL;
    state->gathers = false;
    state->parameter_count = state->word_count = 0;

    const element_type *x_type = inputs->x ? inputs->x->store.type : inputs->x_type;
    const char *outside = inputs->outside;
    uint64_t present = (inputs->x ? 1U : 0) | (inputs->array ? 2U : 0) | (inputs->f ? 4U : 0) |
                       (inputs->op ? 8U : 0);
    add_to_key(state, (uintptr_t)x_type, (uintptr_t)inputs->value_type);
    add_to_key(state, present, outside ? digest_bytes(outside, strlen(outside)).low : 0);

    if (x_type && state->glue)
        text_format(state->glue, "typedef %s skl_x;\n", x_type->name);
    if (inputs->x || inputs->array)
        walk_x(state, inputs);
    if (inputs->f)
        walk_f(state, inputs->f);
    if (inputs->op || inputs->value_type)
        walk_op(state, inputs);
    if (state->in_place)
        walk_in_place(state);
}

/* ---- Declaring the parameters ---- */

/* What SKL_PARAMETERS, SKL_ARGUMENTS, SKL_BIND and SKL_STREAMS stand for. */
typedef struct {
    text parameters, arguments, offsets, streams;
} parameter_lists;

static void declare(parameter_lists *lists, size_t number, const char *space, bool is_const,
                    const char *type, bool has_offset)
{
    text_format(&lists->parameters, " %s %s%s %sskl_a%zu,", space, is_const ? "const " : "", type,
                *space ? "*" : "", number);
    text_format(&lists->arguments, " skl_a%zu,", number);
    if (!has_offset)
        return;
    text_format(&lists->parameters, " ulong skl_a%zu_at,", number);
    text_format(&lists->arguments, " skl_a%zu_at,", number);
    text_format(&lists->offsets, " skl_a%zu += skl_a%zu_at;", number, number);
}

/* No skeleton writes a vector of skl_around. So its pointer may be `restrict`, which lets the
 * compiler move loads past the function's stores. */
static void declare_window(parameter_lists *lists, size_t number, const char *type)
{
    text_format(&lists->parameters,
                " __global const %s *SKL_AROUND_RESTRICT skl_a%zu, ulong skl_a%zu_at,"
                " __global const %s *skl_a%zu_halo,",
                type, number, number, type, number);
    text_format(&lists->arguments, " skl_a%zu, skl_a%zu_at, skl_a%zu_halo,", number, number,
                number);
    text_format(&lists->offsets, " skl_a%zu += skl_a%zu_at;", number, number);
}

static void declare_binding(parameter_lists *lists, size_t number, const closure *of, int position)
{
    static const char *const spaces[] = {[BY_VALUE] = "",
                                         [GLOBAL_POINTER] = "__global",
                                         [CONSTANT_POINTER] = "__constant",
                                         [LOCAL_POINTER] = "__local"};
    const parameter *to = &of->function->parameters[position];
    const skl_vector *vector = of->bindings[position].vector;
    const char *space = spaces[to->as->passed];
    if (vector && takes_pointer(of, position))
        declare(lists, number, space, to->as->is_const, vector->store.type->name, true);
    else /* OpenCL C allows no bool among a kernel's parameters. */
        declare(lists, number, space, false, to->is_bool ? "uchar" : type_name(to), false);
}

static void declare_parameter(parameter_lists *lists, size_t number, const kernel_parameter *next)
{
    switch (next->kind) {
    case PARAMETER_BINDING:
        declare_binding(lists, number, next->of, next->position);
        break;
    case PARAMETER_WINDOW:
        declare_window(lists, number, next->type->name);
        break;
    case PARAMETER_VECTOR:
    case PARAMETER_ARRAY:
        declare(lists, number, "__global", true, next->type->name, true);
        text_format(&lists->streams, " DO(%s, skl_a%zu)", next->type->name, number);
        break;
    case PARAMETER_TABLE:
        declare(lists, number, "__global", true, next->type->name, true);
        break;
    case PARAMETER_FIRST_INDEX:
    case PARAMETER_COUNT:
        declare(lists, number, "", false, "ulong", false);
        break;
    }
}

static void define(text *to, const char *macro, text *meaning)
{
    text_format(to, "#define %s", macro);
    text_join(to, meaning);
    text_add(to, "\n");
    text_free(meaning);
}

static void write_parts(const void *subject, kernel_parts *parts)
{
    walk *state = (walk *)subject;
    const kernel_inputs *inputs = state->inputs;
    walk_inputs(state, parts);
    parameter_lists lists = {0};
    for (size_t number = 0; number < state->parameter_count; number++)
        declare_parameter(&lists, number, &state->parameters[number]);
    if (state->gathers)
        text_add(&parts->glue, gather_cl);
    define(&parts->glue, "SKL_PARAMETERS", &lists.parameters);
    define(&parts->glue, "SKL_ARGUMENTS", &lists.arguments);
    define(&parts->glue, "SKL_BIND", &lists.offsets);
    define(&parts->glue, "SKL_STREAMS(DO)", &lists.streams);
    parts->window_type = inputs->x_type;
    parts->outside = inputs->outside;
}

/* ---- Setting the parameters ---- */

void task_set_kernel_argument(const skeleton_task *task, int local, const closure *of, int position,
                              bool with_offset, launch *to)
{
    const binding *bound = &of->bindings[position];
    if (bound->kind == ARG_LOCAL) {
        launch_value(to, NULL, bound->size);
    } else if (!bound->vector) {
        launch_value(to, bound->value ? bound->value : &bound->number, bound->size);
    } else if (bound->kind == ARG_OWN_FIRST || bound->kind == ARG_OWN_COUNT) {
        range part =
            cuts_part(vector_block_cuts(bound->vector), task->context->first_device + local);
        uint64_t number = 0;
        /* task_prepare has made sure that it fits. */
        (void)closure_convert_index(
            of, position, bound->kind == ARG_OWN_FIRST ? part.first : range_count(part), &number);
        launch_value(to, &number, bound->size);
    } else {
        const storage *store = task_operand(task, bound->vector, role_of(bound))->store;
        range part = bound->kind == ARG_EACH ? task_part(task, local) : storage_part(store, local);
        place start = range_is_empty(part) ? (place){0} : storage_place(store, local, part.first);
        launch_buffer(to, start.in);
        if (with_offset)
            launch_ulong(to, start.offset);
    }
}

static void set_parameter(const walk *state, const kernel_parameter *next, launch *to)
{
    const skeleton_task *task = state->task;
    int local = state->local;
    switch (next->kind) {
    case PARAMETER_BINDING:
        task_set_kernel_argument(task, local, next->of, next->position, true, to);
        break;
    case PARAMETER_WINDOW:
        launch_place(to, state->inputs->windows[next->position].part);
        launch_buffer(to, state->inputs->windows[next->position].halo);
        break;
    case PARAMETER_VECTOR:
        launch_place(to,
                     task_place(task, task_operand(task, next->vector, BY_INDEX)->store, local));
        break;
    case PARAMETER_FIRST_INDEX:
        launch_ulong(to, task_part(task, local).first);
        break;
    case PARAMETER_ARRAY:
    case PARAMETER_TABLE:
        launch_place(to, next->memory);
        break;
    case PARAMETER_COUNT:
        launch_ulong(to, next->count);
        break;
    }
}

/* The name under which the kernel appears in messages and on the timeline. */
static const char *label_of(const kernel_inputs *inputs, const kernel_template *template)
{
    if (inputs->f)
        return function_name(inputs->f->function);
    if (inputs->op)
        return function_name(inputs->op->function);
    if (inputs->x && inputs->x->closure)
        return function_name(inputs->x->closure->function);
    return template->name;
}

/* The output, if the task also reads it by index from the same memory; or else NULL. */
static const skl_vector *find_in_place(const skeleton_task *task)
{
    const operand *output = task->output;
    const operand *also_read = output ? task_operand(task, output->vector, BY_INDEX) : NULL;
    return also_read && also_read->store == output->store ? output->vector : NULL;
}

skl_status task_start_kernel(const skeleton_task *task, int local, const kernel_template *template,
                             const kernel_setting *settings, const kernel_inputs *inputs,
                             launch *started)
{
    /* It has no initialiser, because clearing its arrays would be costly for a small call. */
    walk state;
    state.task = task;
    state.local = local;
    state.inputs = inputs;
    state.in_place = inputs->finds_in_place ? find_in_place(task) : NULL;
    walk_inputs(&state, NULL);
    kernel_request request = {.template = template,
                              .settings = settings,
                              .label = label_of(inputs, template),
                              .key = digest_bytes(state.words, state.word_count * sizeof(uint64_t)),
                              .write = write_parts,
                              .subject = &state};
    RETURN_IF_ERROR(kernel_start(task->context, &task->context->devices[local], &request, started));
    for (size_t number = 0; number < state.parameter_count; number++)
        set_parameter(&state, &state.parameters[number], started);
    return SKL_OK;
}

skl_status launch_for_each(const skeleton_task *task, launch *ready, uint64_t count)
{
    size_t group = task_fit_group(task, ready->on, usual_group(ready->on));
    launch_ulong(ready, count);
    return launch_run(ready, divide_up(count, group), group);
}

const element_type *inputs_value_type(const kernel_inputs *inputs)
{
    return inputs->op ? inputs->op->function->result.type : inputs->value_type;
}

kernel_inputs inputs_for_partials(const kernel_inputs *first, const place *array)
{
    return (kernel_inputs){.x_type = inputs_value_type(first),
                           .array = array,
                           .op = first->op,
                           .value_type = first->value_type};
}
