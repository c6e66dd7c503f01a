#include "skeleton/glue.h"

#include <string.h>

#include "kernels/gather.cl.h"
#include "skeleton/pattern_data.h"
#include "skeleton/tile.h"

/* An input, a function and an operator, each of bounded weight; every binding leaves two words. */
enum { MAX_KERNEL_PARAMETERS = 3 * MAX_BINDINGS, MAX_WORDS = 4 * MAX_KERNEL_PARAMETERS + 16 };

/* One parameter of the kernel: a binding's, or else a stream's or the first index. */
typedef struct {
    const closure *of;
    int position;
    const skl_vector *stream; /* NULL for plain elements */
    const element_type *type; /* a stream's; NULL for the first index */

    /* For what a gather view reads: an array of `type`, or else the number in the place's offset.
     */
    bool is_given, is_read_by_index;
    place given;
} kernel_parameter;

/* One walk over a body. It always yields the slots and the words of a key; given parts, it also
 * writes the source, which happens only when the kernel is not in memory. */
typedef struct {
    const skeleton_task *task;
    int local;
    const kernel_inputs *inputs;
    bool gathers;
    const skl_vector *in_place; /* the output, if the template asks and its memory is read too */
    kernel_parts *parts;
    size_t parameter_count, word_count;
    kernel_parameter parameters[MAX_KERNEL_PARAMETERS];
    uint64_t words[MAX_WORDS];
} walk;

#define WRITE(state, ...) \
    ((state)->parts ? text_format(&(state)->parts->glue, __VA_ARGS__) : (void)0)

static void add_to_key(walk *state, uint64_t first, uint64_t second)
{
    state->words[state->word_count++] = first;
    state->words[state->word_count++] = second;
}

static size_t shared_parameter(walk *state, const skl_vector *stream, const element_type *type)
{
    size_t index = 0;
    while (index < state->parameter_count &&
           (state->parameters[index].of || state->parameters[index].is_given ||
            state->parameters[index].stream != stream || state->parameters[index].type != type))
        index++;
    if (index == state->parameter_count)
        state->parameters[state->parameter_count++] =
            (kernel_parameter){.stream = stream, .type = type};
    add_to_key(state, index << 8 | ARG_END, (uintptr_t)type);
    return index;
}

static void walk_closure(walk *state, const closure *of);

static size_t given_parameter(walk *state, const element_type *type, place given)
{
    state->parameters[state->parameter_count] =
        (kernel_parameter){.type = type, .is_given = true, .given = given};
    return state->parameter_count++;
}

/* Writes the number of the current position's slot in the pattern. */
static void walk_pattern(walk *state, const skl_pattern *pattern)
{
    const pattern_part *side = &pattern->parts[state->local];
    const element_type *type = pattern->index_type;
    if (pattern->is_of_runs) {
        size_t starts = given_parameter(state, type, side->groups.levels[0].starts.at);
        size_t blocks = given_parameter(state, type, side->block_starts.at);
        WRITE(state, "skl_run_at_%s(skl_a%zu, skl_a%zu, %d, skl_i)", type->name, starts, blocks,
              POSITIONS_PER_BLOCK);
    } else {
        size_t parameters = given_parameter(state, type, side->slots.at);
        state->parameters[parameters].is_read_by_index = true;
        WRITE(state, "AT(skl_a%zu)", parameters);
    }
}

/* Takes GATHER_BINDINGS parameters at most. */
static void walk_gather(walk *state, const skl_vector *view)
{
    const skl_pattern *pattern = view->pattern;
    const operand *used = task_operand(state->task, view, BY_INDEX);
    const element_type *type = view->store.type;
    slot_counts counts = pattern->parts[state->local].counts;
    uint64_t first = cuts_start(&pattern->target, pattern->context->first_device + state->local);
    size_t own = given_parameter(
        state, type, counts.own > 0 ? storage_place(used->store, state->local, first) : (place){0});
    state->gathers = true;
    add_to_key(state, (uintptr_t)pattern->index_type, (uintptr_t)type);
    add_to_key(state, pattern->is_of_runs, !used->ghosts);
    if (used->ghosts) {
        size_t ghosts = given_parameter(state, type, used->ghosts[state->local].at);
        size_t below = given_parameter(state, NULL, (place){.offset = counts.below});
        size_t own_count = given_parameter(state, NULL, (place){.offset = counts.own});
        WRITE(state, "SKL_IN_SLOT(%s, skl_a%zu, skl_a%zu, skl_a%zu, skl_a%zu, ", type->name, own,
              ghosts, below, own_count);
    } else {
        WRITE(state, "skl_a%zu[", own);
    }
    walk_pattern(state, pattern);
    WRITE(state, "%s", used->ghosts ? ")" : "]");
}

static void walk_elements(walk *state, const skl_vector *vector)
{
    if (vector->recipe) {
        walk_closure(state, vector->recipe);
        return;
    }
    if (gathers_in_place(state->task, vector)) {
        walk_gather(state, vector);
        return;
    }
    bool is_index = vector->is_view && !vector->pattern;
    size_t index = is_index ? shared_parameter(state, NULL, NULL)
                            : shared_parameter(state, vector, vector->store.type);
    /* An index that is known to be small makes the function's own arithmetic on it cheaper. */
    bool is_small = is_index && vector->store.length <= UINT32_MAX;
    state->words[state->word_count - 1] += is_small;
    if (is_index)
        WRITE(state, "(ulong)(%s)(skl_a%zu + skl_i)", is_small ? "uint" : "ulong", index);
    else
        WRITE(state, "AT(skl_a%zu)", index);
}

static bool takes_pointer(const closure *of, int position)
{
    return of->function->parameters[position].as->passed != BY_VALUE;
}

/* An argument has exactly its parameter's type, so that no other overload can take the call. */
static void write_cast(walk *state, const parameter *to)
{
    if (to->is_bool && to->as->passed == BY_VALUE)
        WRITE(state, "(bool)");
    else if (to->is_void && to->as->passed != LOCAL_POINTER)
        WRITE(state, "(%s %svoid *)", to->as->passed == GLOBAL_POINTER ? "__global" : "__constant",
              to->as->is_const ? "const " : "");
}

static void walk_closure(walk *state, const closure *of)
{
    const skl_function *function = of->function;
    add_to_key(state, function->key.low, function->key.high + (uint64_t)of->unbound);
    if (state->parts)
        kernel_name_function(state->parts, function, &state->parts->glue);
    WRITE(state, "(");
    for (int i = 0; i < function->signature.count; i++) {
        const binding *bound = &of->bindings[i];
        WRITE(state, "%s", i > 0 ? ", " : "");
        if (i < of->unbound) {
            WRITE(state, "skl_%d", i);
        } else if (bound->kind == ARG_EACH && !takes_pointer(of, i)) {
            walk_elements(state, bound->vector);
        } else if (bound->kind == ARG_AROUND) {
            add_to_key(state, ARG_AROUND, (uintptr_t)bound->vector->store.type);
            WRITE(state, "(skl_window(%s)){skl_0.frame, skl_a%zu, skl_a%zu_halo}",
                  bound->vector->store.type->name, state->parameter_count, state->parameter_count);
            state->parameters[state->parameter_count++] =
                (kernel_parameter){.of = of, .position = i};
        } else {
            bool points = bound->vector && takes_pointer(of, i);
            add_to_key(state, bound->kind == ARG_EACH ? ARG_EACH : ARG_VALUE,
                       points ? (uintptr_t)bound->vector->store.type : 0);
            write_cast(state, &function->parameters[i]);
            WRITE(state, bound->kind == ARG_EACH ? "(skl_a%zu + skl_i)" : "skl_a%zu",
                  state->parameter_count);
            state->parameters[state->parameter_count++] =
                (kernel_parameter){.of = of, .position = i};
        }
    }
    WRITE(state, ")");
}

static const char *type_name(const parameter *of)
{
    return of->type ? of->type->name : of->as->type;
}

static void walk_function(walk *state, const closure *f)
{
    WRITE(state, "typedef %s skl_result;\n#define SKL_RETURNS %d\n",
          type_name(&f->function->result), !f->function->result.is_void);
    for (int i = 0; i < f->unbound; i++)
        WRITE(state, "typedef %s skl_parameter%d;\n", type_name(&f->function->parameters[i]), i);
    WRITE(state, "#define SKL_F(AT%s%s) ", f->unbound > 0 ? ", skl_0" : "",
          f->unbound > 1 ? ", skl_1" : "");
    walk_closure(state, f);
    WRITE(state, "\n");
}

static void walk_in_place(walk *state)
{
    for (size_t index = 0; state->in_place && index < state->parameter_count; index++)
        if (state->parameters[index].stream == state->in_place) {
            add_to_key(state, index, ARG_OWN);
            WRITE(state, "#define SKL_IN_PLACE skl_a%zu\n", index);
        }
}

static void walk_inputs(walk *state, const kernel_inputs *inputs, kernel_parts *parts)
{
    state->inputs = inputs;
    state->parts = parts;
    state->gathers = false;
    state->parameter_count = state->word_count = 0;
    const element_type *x_type = inputs->x ? inputs->x->store.type : inputs->x_type;
    add_to_key(state, (uintptr_t)x_type, (uintptr_t)inputs->value_type);
    add_to_key(state,
               (uint64_t)(inputs->x || inputs->array) << 2 | (uint64_t)!inputs->f << 1 |
                   !inputs->op,
               inputs->outside ? digest_bytes(inputs->outside, strlen(inputs->outside)).low : 0);

    if (x_type)
        WRITE(state, "typedef %s skl_x;\n", x_type->name);
    if (inputs->x || inputs->array) {
        WRITE(state, "#define SKL_X(AT) ");
        if (inputs->x)
            walk_elements(state, inputs->x);
        else if (shared_parameter(state, NULL, x_type) == 0)
            WRITE(state, "AT(skl_a0)");
        WRITE(state, "\n");
    }
    if (inputs->f)
        walk_function(state, inputs->f);
    if (inputs->op || inputs->value_type)
        WRITE(state, "typedef %s skl_value;\n#define SKL_OP(skl_0, skl_1) ",
              inputs_value_type(inputs)->name);
    if (inputs->op) {
        walk_closure(state, inputs->op);
        WRITE(state, "\n#define SKL_IDENTITY skl_identity%s()\n", inputs->op->function->suffix);
    } else if (inputs->value_type) {
        WRITE(state, "((skl_0) + (skl_1))\n#define SKL_IDENTITY 0\n");
    }
    walk_in_place(state);
}

/* ---- The kernel's parameters ---- */

typedef struct {
    text parameters, arguments, offsets, streams;
} parameter_lists;

static void declare(parameter_lists *lists, size_t index, const char *space, bool is_const,
                    const char *type, bool has_offset)
{
    text_format(&lists->parameters, " %s %s%s %sskl_a%zu,", space, is_const ? "const " : "", type,
                *space ? "*" : "", index);
    text_format(&lists->arguments, " skl_a%zu,", index);
    if (!has_offset)
        return;
    text_format(&lists->parameters, " ulong skl_a%zu_at,", index);
    text_format(&lists->arguments, " skl_a%zu_at,", index);
    text_format(&lists->offsets, " skl_a%zu += skl_a%zu_at;", index, index);
}

static bool is_window(const kernel_parameter *next)
{
    return next->of && next->of->bindings[next->position].kind == ARG_AROUND;
}

/* No call may write a vector of skl_around, so loads can move past the function's stores. */
static void declare_window(parameter_lists *lists, size_t index, const char *type)
{
    text_format(&lists->parameters,
                " __global const %s *SKL_AROUND_RESTRICT skl_a%zu, ulong skl_a%zu_at,"
                " __global const %s *skl_a%zu_halo,",
                type, index, index, type, index);
    text_format(&lists->arguments, " skl_a%zu, skl_a%zu_at, skl_a%zu_halo,", index, index, index);
    text_format(&lists->offsets, " skl_a%zu += skl_a%zu_at;", index, index);
}

static void declare_parameter(parameter_lists *lists, size_t index, const kernel_parameter *next)
{
    static const char *const spaces[] = {[BY_VALUE] = "",
                                         [GLOBAL_POINTER] = "__global",
                                         [CONSTANT_POINTER] = "__constant",
                                         [LOCAL_POINTER] = "__local"};
    if (is_window(next)) {
        declare_window(lists, index, next->of->bindings[next->position].vector->store.type->name);
    } else if (next->of) {
        const parameter *to = &next->of->function->parameters[next->position];
        const skl_vector *vector = next->of->bindings[next->position].vector;
        bool points = vector && to->as->passed != BY_VALUE;
        declare(lists, index, spaces[to->as->passed], points && to->as->is_const,
                points        ? vector->store.type->name
                : to->is_bool ? "uchar"
                              : type_name(to),
                points);
    } else if (next->type) {
        declare(lists, index, "__global", true, next->type->name, true);
        if (!next->is_given || next->is_read_by_index)
            text_format(&lists->streams, " DO(%s, skl_a%zu)", next->type->name, index);
    } else {
        declare(lists, index, "", false, "ulong", false);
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
    walk_inputs(state, inputs, parts);
    parameter_lists lists = {0};
    for (size_t index = 0; index < state->parameter_count; index++)
        declare_parameter(&lists, index, &state->parameters[index]);
    if (state->gathers)
        text_add(&parts->glue, gather_cl);
    define(&parts->glue, "SKL_PARAMETERS", &lists.parameters);
    define(&parts->glue, "SKL_ARGUMENTS", &lists.arguments);
    define(&parts->glue, "SKL_BIND", &lists.offsets);
    define(&parts->glue, "SKL_STREAMS(DO)", &lists.streams);
    parts->window_type = inputs->x_type;
    parts->outside = inputs->outside;
}

void task_set_kernel_argument(const skeleton_task *task, int local, const closure *of, int position,
                              bool with_offset, launch *to)
{
    const binding *bound = &of->bindings[position];
    if (!bound->vector) {
        launch_value(to,
                     bound->kind == ARG_LOCAL ? NULL
                     : bound->value           ? bound->value
                                              : &bound->number,
                     bound->size);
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

static const char *label_of(const kernel_inputs *inputs, const kernel_template *template)
{
    const closure *named = inputs->f    ? inputs->f
                           : inputs->op ? inputs->op
                           : inputs->x  ? inputs->x->recipe
                                        : NULL;
    return named ? function_name(named->function) : template->name;
}

skl_status task_start_kernel(const skeleton_task *task, int local, const kernel_template *template,
                             const kernel_setting *settings, const kernel_inputs *inputs,
                             launch *started)
{
    walk state;
    state.task = task;
    state.local = local;
    const operand *output = inputs->finds_in_place ? task->output : NULL;
    const operand *also_read = output ? task_operand(task, output->vector, BY_INDEX) : NULL;
    state.in_place = also_read && also_read->store == output->store ? output->vector : NULL;
    walk_inputs(&state, inputs, NULL);
    kernel_request request = {.template = template,
                              .settings = settings,
                              .label = label_of(inputs, template),
                              .key = digest_bytes(state.words, state.word_count * sizeof(uint64_t)),
                              .write = write_parts,
                              .subject = &state};
    RETURN_IF_ERROR(kernel_start(task->context, &task->context->devices[local], &request, started));

    for (const kernel_parameter *next = state.parameters;
         next != state.parameters + state.parameter_count; next++)
        if (is_window(next)) {
            launch_place(started, inputs->windows[next->position].part);
            launch_buffer(started, inputs->windows[next->position].halo);
        } else if (next->of)
            task_set_kernel_argument(task, local, next->of, next->position, true, started);
        else if (next->is_given && next->type)
            launch_place(started, next->given);
        else if (next->is_given)
            launch_ulong(started, next->given.offset);
        else if (next->stream)
            launch_place(
                started,
                task_place(task, task_operand(task, next->stream, BY_INDEX)->store, local));
        else if (next->type)
            launch_place(started, *inputs->array);
        else
            launch_ulong(started, task_part(task, local).first);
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
