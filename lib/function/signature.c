#include "function/signature.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "function/scope.h"
#include "function/sizes.h"
#include "function/window_check.h"
#include "function/window_types.h"

static skl_status check_readable(const declaration *function, const declared_type *type)
{
    return type->type[0] ? SKL_OK
                         : token_error(function->name,
                                       "cannot read a type in \"%s\" in the last function's head; "
                                       "give it by its name",
                                       type->declared);
}

/* Checks a window that is not the first parameter. */
static skl_status check_further_window(const signature *read, size_t index)
{
    const declared_type *window = &read->parameters[index];
    if (!read->takes_window)
        return FAIL(SKL_ERR_TYPE,
                    "parameter %zu of \"%s\" (%s) is a window, so the first must be one too",
                    index + 1, read->name, window->declared);
    if (strcmp(window->type, "skl_window") == 0)
        return FAIL(SKL_ERR_TYPE,
                    "parameter %zu of \"%s\" (%s) is a window after the first, so it must name its "
                    "element type, as in skl_window(float)",
                    index + 1, read->name, window->declared);
    return SKL_OK;
}

static skl_status read_head(const translation_unit *unit, const declaration *function,
                            const char *suffix, signature *read)
{
    if (function->name->length >= NAME_CAPACITY)
        return FAIL(SKL_ERR_ARGUMENT, "the function's name is longer than %d characters",
                    NAME_CAPACITY - 1);
    memcpy(read->name, function->name->start, function->name->length);
    size_t count = head_parameters(unit, function, suffix, NULL, 0);
    if (count > MAX_PARAMETERS)
        return FAIL(SKL_ERR_ARGUMENT, "\"%s\" has more than %d parameters", read->name,
                    MAX_PARAMETERS);
    RETURN_IF_ERROR(ALLOCATE(read->parameters, count));
    read->count = (int)head_parameters(unit, function, suffix, read->parameters, count);
    read->result = head_result(unit, function, suffix);
    read->is_kernel = head_is_kernel(unit, function);
    read->takes_window = count > 0 && is_window_type(read->parameters[0].type);
    for (size_t i = 0; i < count; i++) {
        RETURN_IF_ERROR(check_readable(function, &read->parameters[i]));
        if (i > 0 && is_window_type(read->parameters[i].type))
            RETURN_IF_ERROR(check_further_window(read, i));
    }
    return check_readable(function, &read->result);
}

/* Whether the body declares a variable in local memory. After `local`, a ; [ or comma shows that
 * it does. A * before those makes it a pointer, and a parenthesis a cast. */
static bool declares_local(const token_list *code, const declaration *function)
{
    bool after_local = false;
    for (size_t at = function->body; at < function->end; at++) {
        const token *here = &code->items[at];
        if (after_local && token_in(here, "; [ ,"))
            return true;
        if (token_in(here, "local __local"))
            after_local = true;
        else if (token_in(here, "* = ( )"))
            after_local = false;
    }
    return false;
}

/* The `do { ... } while (0)` of a macro does not count as a loop. A goto does. */
static bool starts_loop(const token_list *code, size_t at)
{
    bool never_repeats =
        token_in(token_at(code, at + 2), "0 0u 0U false") && token_is(token_at(code, at + 3), ")");
    return token_in(&code->items[at], "for goto") ||
           (token_is(&code->items[at], "while") && !never_repeats);
}

static void note_offset_count(const token_list *code, size_t at, signature *read)
{
    if (!token_is(&code->items[at], "skl_at") || !token_is(token_at(code, at + 1), "("))
        return;
    /* The first argument is the window, so there is an offset for each comma. */
    size_t close = tokens_skip_brackets(code, at + 1) - 1, count = 0;
    for (at += 2; (at = tokens_find(code, at, close, ",")) < close; at++)
        count++;
    if (count < COUNT_OF(read->has_offset_count))
        read->has_offset_count[count] = true;
}

/* A breadth-first search of the call graph, from the function in `queue[0]`. Any mention of a
 * function's name counts as a call of all its overloads. Sets `is_reached` for each function
 * that it finds, and notes in the signature what their bodies do. */
static void visit_reachable(const translation_unit *unit, const declaration **queue,
                            bool *is_reached, signature *read)
{
    is_reached[queue[0] - unit->names] = true;
    for (size_t done = 0, queued = 1; done < queued; done++)
        for (size_t at = queue[done]->body; at < queue[done]->end; at++) {
            const token *here = &unit->code.items[at];
            read->has_loops |= starts_loop(&unit->code, at);
            note_offset_count(&unit->code, at, read);
            read->uses_work_item_ids |= token_in(
                here, "get_global_id get_local_id get_group_id get_local_size "
                      "get_global_size get_num_groups get_global_linear_id get_local_linear_id");
            declaration_list callees = unit_lookup(unit, here, false);
            for (size_t i = 0; i < callees.count; i++) {
                const declaration *callee = callees.items[i];
                if (!callee->body || is_reached[callee - unit->names])
                    continue;
                is_reached[callee - unit->names] = true;
                assert(queued < unit->name_count);
                queue[queued++] = callee;
            }
        }
}

/* Finds what the skeletons need to know of a function to choose the shape of their kernels. */
static skl_status read_traits(const translation_unit *unit, const element_type *registered,
                              const declaration *function, pool *memory, signature *read)
{
    const declaration **queue = pool_allocate(memory, unit->name_count * sizeof *queue);
    bool *is_reached = pool_allocate(memory, unit->name_count * sizeof *is_reached);
    if (!queue || !is_reached)
        return SKL_ERR_MEMORY;
    queue[0] = function;
    visit_reachable(unit, queue, is_reached, read);
    read->declares_local = declares_local(&unit->code, function);
    source_sizes sizes;
    skl_status status = sizes_measure(unit, registered, (vector_layout){0}, is_reached, &sizes);
    read->private_bytes = sizes.private_bytes;
    read->local_bytes = sizes.local_bytes;
    free(sizes.fields);
    return status;
}

static skl_status write_scoped(const scope *of, const signature *read, bool has_identity, text *to)
{
    const token_list *all = &of->unit->tokens;
    token_list source = tokens_slice(all, 0, of->unit->source_end);
    token_list identity = tokens_slice(all, of->unit->source_end, all->count);
    text_join(to, &of->preface);
    emit_opening(all, to);
    emit_tokens(&source, of->edits, of->suffix, to);
    if (has_identity) {
        text_format(to, "#line 1 \"identity\"\n%s skl_identity%s(void) { return", read->result.type,
                    of->suffix);
        emit_tokens(&identity, of->edits, of->suffix, to);
        text_add(to, "; }\n");
    }
    emit_closing(all, to);
    return text_status(to);
}

skl_status signature_read(const translation_unit *unit, const element_type *registered,
                          const char *suffix, bool has_identity, signature *read)
{
    *read = (signature){0};
    /* The last function might otherwise be passed over, and an earlier one taken for it. */
    if (unit->stray_brace)
        return token_error(unit->stray_brace, "cannot read the head before this brace; it must end "
                                              "with its parameters and their types in brackets");
    const declaration *function = NULL;
    for (size_t i = 0; i < unit->name_count; i++)
        if (unit->names[i].body)
            function = &unit->names[i];
    if (!function)
        return FAIL(SKL_ERR_BUILD, "the source defines no function");
    RETURN_IF_ERROR(read_head(unit, function, suffix, read));

    /* A window stays in registers only if every function that it is passed to is inlined. */
    pool memory = {0};
    scope isolated = {unit, &memory, suffix, .inline_all = read->takes_window};
    skl_status status = read_traits(unit, registered, function, &memory, read);
    if (status == SKL_OK)
        status = scope_isolate(&isolated);
    if (status == SKL_OK)
        status = write_scoped(&isolated, read, has_identity, &read->scoped);
    if (status == SKL_OK && read->takes_window &&
        strcmp(read->parameters[0].type, "skl_window") == 0) {
        status = window_check_edit(&isolated, registered);
        if (status == SKL_OK)
            status = write_scoped(&isolated, read, false, &read->for_any_window);
    }
    text_free(&isolated.preface);
    pool_free(&memory);
    return status;
}

void signature_free(signature *read)
{
    free(read->parameters);
    text_free(&read->scoped);
    text_free(&read->for_any_window);
    *read = (signature){0};
}
