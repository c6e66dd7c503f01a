/* A macro's replacement is put back in front of the stream, above a mark, and so is scanned again
 * together with whatever follows it. Until the mark is passed the macro is expanding, and a token
 * that names it becomes final. That is what ends recursion. */
#include "function/expand.h"

#include <stdlib.h>

#include "function/spelling.h"

enum { DEEPEST_ARGUMENT = 256 };

struct pending_token {
    token item;
    macro *ends; /* not NULL for a mark */
};

typedef struct {
    token_list written, expanded;
    bool is_expanded;
} argument;

typedef struct {
    expander *stream;
    macro *used;
    token name;
    unsigned last_line; /* of the closing bracket: the value of __LINE__ in the macro's body */
    argument *arguments;
} invocation;

static skl_status push(expander *stream, token item, macro *ends)
{
    RETURN_IF_ERROR(macro_take_steps(stream->macros, &item, 1));
    RETURN_IF_ERROR(RESERVE(stream->pending, stream->count, stream->capacity));
    stream->pending[stream->count++] = (struct pending_token){item, ends};
    return SKL_OK;
}

skl_status expander_prepend(expander *stream, const token_list *tokens)
{
    for (size_t left = tokens->count; left > 0; left--)
        RETURN_IF_ERROR(push(stream, tokens->items[left - 1], NULL));
    return SKL_OK;
}

static void pass_marks(expander *stream)
{
    while (stream->count > 0 && stream->pending[stream->count - 1].ends)
        stream->pending[--stream->count].ends->is_expanding = false;
}

skl_status expander_next_unexpanded(expander *stream, token *next)
{
    pass_marks(stream);
    *next = (token){0};
    if (stream->count == 0)
        return stream->read ? stream->read(stream->source, next) : SKL_OK;
    *next = stream->pending[--stream->count].item;
    const macro *named = macro_find(stream->macros, next);
    next->is_final |= named && named->is_expanding;
    return SKL_OK;
}

static bool bracket_is_next(expander *stream)
{
    pass_marks(stream);
    return stream->count > 0 ? token_is(&stream->pending[stream->count - 1].item, "(")
                             : stream->read && stream->bracket_is_next(stream->source);
}

void expander_free(expander *stream)
{
    free(stream->pending);
}

static skl_status expand_at_depth(macro_table *macros, const token_list *tokens, int depth,
                                  token_list *to)
{
    if (depth > DEEPEST_ARGUMENT)
        return token_error(token_at(tokens, 0), "the macros nest too deeply");
    expander stream = {.macros = macros, .depth = depth};
    skl_status status = expander_prepend(&stream, tokens);
    for (token next;
         status == SKL_OK && (status = expander_next(&stream, &next)) == SKL_OK && next.start;)
        status = tokens_append(to, next);
    expander_free(&stream);
    return status;
}

skl_status expand_all(macro_table *macros, const token_list *tokens, token_list *to)
{
    return expand_at_depth(macros, tokens, 0, to);
}

/* ---- One use of a macro ---- */

static skl_status read_arguments(invocation *call)
{
    const macro *used = call->used;
    size_t index = 0;
    token next;
    RETURN_IF_ERROR(expander_next_unexpanded(call->stream, &next));
    for (size_t depth = 0;;) {
        RETURN_IF_ERROR(expander_next_unexpanded(call->stream, &next));
        if (!next.start)
            return token_error(&call->name, "missing ) after the arguments of macro %.*s",
                               SPELLING(&call->name));
        if (depth == 0 && token_is(&next, ")"))
            break;
        depth += token_is(&next, "(");
        depth -= token_is(&next, ")");
        bool takes_the_rest = used->is_variadic && index + 1 == used->parameter_count;
        bool separates = depth == 0 && token_is(&next, ",") && !takes_the_rest;
        index += separates;
        if (index >= used->parameter_count)
            return token_error(&call->name, "too many arguments for macro %.*s",
                               SPELLING(&call->name));
        if (!separates)
            RETURN_IF_ERROR(tokens_append(&call->arguments[index].written, next));
    }
    call->last_line = next.line;
    if (index + 1 + used->is_variadic < used->parameter_count)
        return token_error(&call->name, "too few arguments for macro %.*s", SPELLING(&call->name));
    return SKL_OK;
}

static skl_status expand_argument(const invocation *call, argument *given)
{
    if (!given->is_expanded)
        RETURN_IF_ERROR(expand_at_depth(call->stream->macros, &given->written,
                                        call->stream->depth + 1, &given->expanded));
    given->is_expanded = true;
    return SKL_OK;
}

static skl_status substitute(invocation *call, token_list *to);

static bool is_optional(const macro *used, size_t at)
{
    return used->is_variadic && token_is(token_at(&used->body, at), "__VA_OPT__");
}

/* __VA_OPT__(...) stands for what its brackets hold, unless the further arguments expand to
 * nothing. Moves the cursor past it. */
static skl_status append_optional(invocation *call, size_t *cursor, token_list *to)
{
    size_t open = *cursor + 1;
    *cursor = tokens_skip_brackets(&call->used->body, open);
    macro inner = *call->used;
    inner.body = tokens_slice(&inner.body, open + 1, *cursor - 1);
    if (!token_is(token_at(&call->used->body, open), "(") ||
        tokens_contain(&inner.body, 0, inner.body.count, "__VA_OPT__") ||
        token_in(token_at(&inner.body, inner.body.count - 1), "# ##") ||
        token_is(token_at(&inner.body, 0), "##"))
        return token_error(&call->name, "malformed __VA_OPT__");
    argument *further = &call->arguments[inner.parameter_count - 1];
    RETURN_IF_ERROR(expand_argument(call, further));
    invocation optional = *call;
    optional.used = &inner;
    return further->expanded.count > 0 ? substitute(&optional, to) : SKL_OK;
}

/* The cursor is at the operand of a #, and moves past it. */
static skl_status quote_operand(invocation *call, size_t *cursor, token *string)
{
    macro_table *macros = call->stream->macros;
    if (!is_optional(call->used, *cursor)) {
        size_t quoted = macro_parameter(call->used, &call->used->body.items[(*cursor)++]);
        return spelling_make_string(macros, &call->arguments[quoted].written, string);
    }
    token_list held = {0};
    skl_status status = append_optional(call, cursor, &held);
    if (status == SKL_OK)
        status = spelling_make_string(macros, &held, string);
    free(held.items);
    return status;
}

/* Appends what the body's token at the cursor stands for, and moves the cursor past it. */
static skl_status append_item(invocation *call, size_t *cursor, token_list *to)
{
    if (is_optional(call->used, *cursor))
        return append_optional(call, cursor, to);
    macro_table *macros = call->stream->macros;
    const token_list *body = &call->used->body;
    size_t at = (*cursor)++, start = to->count;
    token here = body->items[at];
    here.file = call->name.file;
    here.line = token_is(&here, "__LINE__") ? call->last_line : call->name.line;
    here.column = call->name.column;
    if (call->used->takes_arguments && token_is(&here, "#"))
        RETURN_IF_ERROR(quote_operand(call, cursor, &here));
    size_t index = macro_parameter(call->used, &here);
    if (index == SIZE_MAX)
        return tokens_append(to, here);

    argument *given = &call->arguments[index];
    if (token_is(token_at(body, at - 1), "##") || token_is(token_at(body, at + 1), "##")) {
        RETURN_IF_ERROR(spelling_append_operand(macros, &given->written, to));
    } else {
        RETURN_IF_ERROR(expand_argument(call, given));
        for (size_t i = 0; i < given->expanded.count; i++)
            RETURN_IF_ERROR(tokens_append(to, given->expanded.items[i]));
    }
    if (to->count > start)
        to->items[start].follows_space = here.follows_space;
    return macro_take_steps(macros, &here, to->count - start);
}

/* Joins the token at `right` to the one before it. */
static skl_status paste(macro_table *macros, token_list *tokens, size_t right)
{
    text spelling = {0};
    text_format(&spelling, "%.*s%.*s", SPELLING(&tokens->items[right - 1]),
                SPELLING(&tokens->items[right]));
    RETURN_IF_ERROR(spelling_replace(macros, &spelling, &tokens->items[right - 1]));
    for (tokens->count--; right < tokens->count; right++)
        tokens->items[right] = tokens->items[right + 1];
    return SKL_OK;
}

static skl_status substitute(invocation *call, token_list *to)
{
    const macro *used = call->used;
    const token_list *body = &used->body;
    size_t left_start = 0; /* of what stands before a ##, which may be nothing */
    for (size_t at = 0; at < body->count;) {
        size_t start = to->count;
        if (!token_is(&body->items[at], "##")) {
            left_start = start;
            RETURN_IF_ERROR(append_item(call, &at, to));
        } else {
            /* In `, ## __VA_ARGS__` nothing is joined, but the comma goes if nothing follows. */
            bool is_comma =
                used->is_variadic && token_is(&body->items[at - 1], ",") &&
                macro_parameter(used, &body->items[at + 1]) == used->parameter_count - 1;
            at++;
            RETURN_IF_ERROR(append_item(call, &at, to));
            if (is_comma)
                to->count -= to->count == start && start > left_start;
            else if (start > left_start && to->count > start)
                RETURN_IF_ERROR(paste(call->stream->macros, to, start));
        }
    }
    return SKL_OK;
}

static skl_status replace(expander *stream, macro *used, const token *name)
{
    invocation call = {stream, used, *name, name->line, NULL};
    token_list replacement = {0};
    RETURN_IF_ERROR(ALLOCATE(call.arguments, used->parameter_count));
    skl_status status = used->takes_arguments ? read_arguments(&call) : SKL_OK;
    if (status == SKL_OK)
        status = substitute(&call, &replacement);
    for (size_t i = 0; i < replacement.count; i++) {
        replacement.items[i].from_macro = true;
        if (i == 0)
            replacement.items[i].follows_space = name->follows_space;
    }
    if (status == SKL_OK)
        status = push(stream, *name, used);
    if (status == SKL_OK)
        status = expander_prepend(stream, &replacement);
    used->is_expanding = true;
    for (size_t i = 0; i < used->parameter_count; i++) {
        free(call.arguments[i].written.items);
        free(call.arguments[i].expanded.items);
    }
    free(call.arguments);
    free(replacement.items);
    return status;
}

static skl_status expand_place(macro_table *macros, token *word)
{
    text spelling = {0};
    if (token_is(word, "__FILE__"))
        text_format(&spelling, "\"%s\"", word->file);
    else
        text_format(&spelling, "%zu", token_is(word, "__LINE__") ? word->line : macros->counter++);
    return spelling_replace(macros, &spelling, word);
}

skl_status expander_next(expander *stream, token *next)
{
    for (bool follows_space = false;; follows_space = next->follows_space) {
        RETURN_IF_ERROR(expander_next_unexpanded(stream, next));
        next->follows_space |= follows_space;
        if (!next->is_word || next->is_final)
            return SKL_OK;
        macro *used = macro_find(stream->macros, next);
        if (!used && token_in(next, "__LINE__ __FILE__ __COUNTER__"))
            return expand_place(stream->macros, next);
        next->was_scanned = !used;
        if (!used || !used->is_defined || (used->takes_arguments && !bracket_is_next(stream)))
            return SKL_OK;
        RETURN_IF_ERROR(replace(stream, used, next));
    }
}
