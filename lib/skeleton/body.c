#include "skeleton/body.h"

#include <string.h>

#include "kernels/gather.cl.h"
#include "skeleton/gather.h"
#include "skeleton/pattern.h"

/* An input, a function and an operator, each of bounded weight; every binding leaves two words. */
enum { MAX_SLOTS = 3 * MAX_WEIGHT, MAX_WORDS = 4 * MAX_SLOTS + 16 };

/* One parameter of the kernel: a binding's, or else a stream's or the first index. */
typedef struct {
    const recipe *of;
    int position;
    const skl_vector *stream; /* NULL for plain elements */
    const element_type *type; /* a stream's; NULL for the first index */

    /* For what a gather view reads: an array of `type`, or else the number in the place's offset.
     */
    bool is_given, is_read_by_index;
    place given;
} slot;

/* One walk over a body. It always yields the slots and the words of a key; given parts, it also
 * writes the source, which happens only when the kernel is not in memory. */
typedef struct {
    const skeleton_task *task;
    int local;
    const kernel_body *body;
    bool gathers;
    const skl_vector *in_place; /* the output, if the template asks and its memory is read too */
    kernel_parts *parts;
    size_t slot_count, word_count;
    slot slots[MAX_SLOTS];
    uint64_t words[MAX_WORDS];
} walk;

#define WRITE(state, ...) \
    ((state)->parts ? text_format(&(state)->parts->glue, __VA_ARGS__) : (void)0)

static void note(walk *state, uint64_t first, uint64_t second)
{
    state->words[state->word_count++] = first;
    state->words[state->word_count++] = second;
}

static size_t shared_slot(walk *state, const skl_vector *stream, const element_type *type)
{
    size_t index = 0;
    while (index < state->slot_count &&
           (state->slots[index].of || state->slots[index].is_given ||
            state->slots[index].stream != stream || state->slots[index].type != type))
        index++;
    if (index == state->slot_count)
        state->slots[state->slot_count++] = (slot){.stream = stream, .type = type};
    note(state, index << 8 | ARG_END, (uintptr_t)type);
    return index;
}

static void walk_recipe(walk *state, const recipe *of);

static size_t given_slot(walk *state, const element_type *type, place given)
{
    state->slots[state->slot_count] = (slot){.type = type, .is_given = true, .given = given};
    return state->slot_count++;
}

/* Writes the number of the current position's slot in the pattern. */
static void walk_pattern(walk *state, const skl_pattern *pattern)
{
    const pattern_side *side = &pattern->sides[state->local];
    const element_type *type = pattern->index_type;
    if (pattern->is_of_runs) {
        size_t starts = given_slot(state, type, side->groups.levels[0].starts.at);
        size_t blocks = given_slot(state, type, side->block_starts.at);
        WRITE(state, "skl_run_at_%s(skl_a%zu, skl_a%zu, %d, skl_i)", type->name, starts, blocks,
              POSITIONS_PER_BLOCK);
    } else {
        size_t slots = given_slot(state, type, side->slots.at);
        state->slots[slots].is_read_by_index = true;
        WRITE(state, "AT(skl_a%zu)", slots);
    }
}

/* Takes GATHER_WEIGHT parameters at most. */
static void walk_gather(walk *state, const skl_vector *view)
{
    const skl_pattern *pattern = view->pattern;
    const operand *used = task_operand(state->task, view, BY_INDEX);
    const element_type *type = view->store.type;
    slot_counts counts = pattern->sides[state->local].counts;
    uint64_t first = cuts_start(&pattern->target, pattern->context->first_device + state->local);
    size_t own = given_slot(
        state, type, counts.own > 0 ? storage_place(used->store, state->local, first) : (place){0});
    state->gathers = true;
    note(state, (uintptr_t)pattern->index_type, (uintptr_t)type);
    note(state, pattern->is_of_runs, !used->ghosts);
    if (used->ghosts) {
        size_t ghosts = given_slot(state, type, used->ghosts[state->local].at);
        size_t below = given_slot(state, NULL, (place){.offset = counts.below});
        size_t own_count = given_slot(state, NULL, (place){.offset = counts.own});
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
        walk_recipe(state, vector->recipe);
        return;
    }
    if (gathers_in_place(state->task, vector)) {
        walk_gather(state, vector);
        return;
    }
    bool is_index = vector->is_view && !vector->pattern;
    size_t index =
        is_index ? shared_slot(state, NULL, NULL) : shared_slot(state, vector, vector->store.type);
    /* An index that is known to be small makes the function's own arithmetic on it cheaper. */
    bool is_small = is_index && vector->store.length <= UINT32_MAX;
    state->words[state->word_count - 1] += is_small;
    if (is_index)
        WRITE(state, "(ulong)(%s)(skl_a%zu + skl_i)", is_small ? "uint" : "ulong", index);
    else
        WRITE(state, "AT(skl_a%zu)", index);
}

static bool takes_pointer(const recipe *of, int position)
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

static void walk_recipe(walk *state, const recipe *of)
{
    const skl_function *function = of->function;
    note(state, function->key.low, function->key.high + (uint64_t)of->open);
    if (state->parts)
        kernel_name_function(state->parts, function, &state->parts->glue);
    WRITE(state, "(");
    for (int i = 0; i < function->signature.count; i++) {
        const binding *bound = &of->bindings[i];
        WRITE(state, "%s", i > 0 ? ", " : "");
        if (i < of->open) {
            WRITE(state, "skl_%d", i);
        } else if (bound->kind == ARG_EACH && !takes_pointer(of, i)) {
            walk_elements(state, bound->vector);
        } else if (bound->kind == ARG_AROUND) {
            note(state, ARG_AROUND, (uintptr_t)bound->vector->store.type);
            WRITE(state, "(skl_window(%s)){skl_0.frame, skl_a%zu, skl_a%zu_halo}",
                  bound->vector->store.type->name, state->slot_count, state->slot_count);
            state->slots[state->slot_count++] = (slot){.of = of, .position = i};
        } else {
            bool points = bound->vector && takes_pointer(of, i);
            note(state, bound->kind == ARG_EACH ? ARG_EACH : ARG_VALUE,
                 points ? (uintptr_t)bound->vector->store.type : 0);
            write_cast(state, &function->parameters[i]);
            WRITE(state, bound->kind == ARG_EACH ? "(skl_a%zu + skl_i)" : "skl_a%zu",
                  state->slot_count);
            state->slots[state->slot_count++] = (slot){.of = of, .position = i};
        }
    }
    WRITE(state, ")");
}

static const char *type_name(const parameter *of)
{
    return of->type ? of->type->name : of->as->type;
}

static void walk_function(walk *state, const recipe *f)
{
    WRITE(state, "typedef %s skl_result;\n#define SKL_RETURNS %d\n",
          type_name(&f->function->result), !f->function->result.is_void);
    for (int i = 0; i < f->open; i++)
        WRITE(state, "typedef %s skl_open%d;\n", type_name(&f->function->parameters[i]), i);
    WRITE(state, "#define SKL_F(AT%s%s) ", f->open > 0 ? ", skl_0" : "",
          f->open > 1 ? ", skl_1" : "");
    walk_recipe(state, f);
    WRITE(state, "\n");
}

static void walk_in_place(walk *state)
{
    for (size_t index = 0; state->in_place && index < state->slot_count; index++)
        if (state->slots[index].stream == state->in_place) {
            note(state, index, ARG_OWN);
            WRITE(state, "#define SKL_IN_PLACE skl_a%zu\n", index);
        }
}

static void walk_body(walk *state, const kernel_body *body, kernel_parts *parts)
{
    state->body = body;
    state->parts = parts;
    state->gathers = false;
    state->slot_count = state->word_count = 0;
    const element_type *x_type = body->x ? body->x->store.type : body->x_type;
    note(state, (uintptr_t)x_type, (uintptr_t)body->sum_type);
    note(state, (uint64_t)(body->x || body->plain) << 2 | (uint64_t)!body->f << 1 | !body->op,
         body->outside ? digest_bytes(body->outside, strlen(body->outside)).low : 0);

    if (x_type)
        WRITE(state, "typedef %s skl_x;\n", x_type->name);
    if (body->x || body->plain) {
        WRITE(state, "#define SKL_X(AT) ");
        if (body->x)
            walk_elements(state, body->x);
        else if (shared_slot(state, NULL, x_type) == 0)
            WRITE(state, "AT(skl_a0)");
        WRITE(state, "\n");
    }
    if (body->f)
        walk_function(state, body->f);
    if (body->op || body->sum_type)
        WRITE(state, "typedef %s skl_value;\n#define SKL_OP(skl_0, skl_1) ",
              body_value_type(body)->name);
    if (body->op) {
        walk_recipe(state, body->op);
        WRITE(state, "\n#define SKL_IDENTITY skl_identity%s()\n", body->op->function->suffix);
    } else if (body->sum_type) {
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

static bool is_window(const slot *next)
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

static void declare_slot(parameter_lists *lists, size_t index, const slot *next)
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
    const kernel_body *body = state->body;
    walk_body(state, body, parts);
    parameter_lists lists = {0};
    for (size_t index = 0; index < state->slot_count; index++)
        declare_slot(&lists, index, &state->slots[index]);
    if (state->gathers)
        text_add(&parts->glue, gather_cl);
    define(&parts->glue, "SKL_PARAMETERS", &lists.parameters);
    define(&parts->glue, "SKL_ARGUMENTS", &lists.arguments);
    define(&parts->glue, "SKL_BIND", &lists.offsets);
    define(&parts->glue, "SKL_STREAMS(DO)", &lists.streams);
    parts->window_type = body->x_type;
    parts->outside = body->outside;
}

void body_set_argument(const skeleton_task *task, int local, const recipe *of, int position,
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
        (void)recipe_convert_index(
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

static const char *label_of(const kernel_body *body, const kernel_template *template)
{
    const recipe *named = body->f    ? body->f
                          : body->op ? body->op
                          : body->x  ? body->x->recipe
                                     : NULL;
    return named ? function_name(named->function) : template->name;
}

skl_status body_start(const skeleton_task *task, int local, const kernel_template *template,
                      const uint64_t *settings, const kernel_body *body, launch *started)
{
    walk state;
    state.task = task;
    state.local = local;
    const operand *output = body->finds_in_place ? task->output : NULL;
    const operand *also_read = output ? task_operand(task, output->vector, BY_INDEX) : NULL;
    state.in_place = also_read && also_read->store == output->store ? output->vector : NULL;
    walk_body(&state, body, NULL);
    kernel_request request = {.template = template,
                              .label = label_of(body, template),
                              .key = digest_bytes(state.words, state.word_count * sizeof(uint64_t)),
                              .write = write_parts,
                              .subject = &state};
    memcpy(request.settings, settings, sizeof request.settings);
    RETURN_IF_ERROR(kernel_start(task->context, &task->context->devices[local], &request, started));

    for (const slot *next = state.slots; next != state.slots + state.slot_count; next++)
        if (is_window(next)) {
            launch_place(started, body->windows[next->position].part);
            launch_buffer(started, body->windows[next->position].halo);
        } else if (next->of)
            body_set_argument(task, local, next->of, next->position, true, started);
        else if (next->is_given && next->type)
            launch_place(started, next->given);
        else if (next->is_given)
            launch_ulong(started, next->given.offset);
        else if (next->stream)
            launch_place(
                started,
                task_place(task, task_operand(task, next->stream, BY_INDEX)->store, local));
        else if (next->type)
            launch_place(started, *body->plain);
        else
            launch_ulong(started, task_part(task, local).first);
    return SKL_OK;
}

const element_type *body_value_type(const kernel_body *body)
{
    return body->op ? body->op->function->result.type : body->sum_type;
}

kernel_body body_for_plain(const kernel_body *first, const place *plain)
{
    return (kernel_body){.x_type = body_value_type(first),
                         .plain = plain,
                         .op = first->op,
                         .sum_type = first->sum_type};
}
