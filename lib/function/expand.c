/* To expand a macro, we read its arguments, substitute them into its body, and put the result
 * back in front of the stream. The result is thus rescanned together with whatever follows it,
 * as the standard demands.
 *
 * A macro must not be expanded again within its own expansion. So an end marker is pushed below
 * the result, and the macro `is_expanding` until the stream has passed that marker. A token that
 * names the macro in the meantime gets `no_expand`, and keeps it for good. This is why expansion
 * ends.
 *
 * An argument is fully expanded, in a stream of its own, before it is substituted, unless it is
 * an operand of # or ##. That makes expander_next, expand_invocation, substitute and
 * expand_at_depth mutually recursive; MAX_ARGUMENT_DEPTH bounds the recursion. */
#include "function/expand.h"

#include <assert.h>
#include <stdlib.h>

#include "function/spelling.h"

enum { MAX_ARGUMENT_DEPTH = 256 };

struct pending_token {
    token item;
    macro *ended; /* if not NULL, this is no token but the end marker of that macro's expansion */
};

typedef struct {
    token_list written;  /* as it stands in the invocation */
    token_list expanded; /* made when it is first needed */
    bool is_expanded;
} argument;

/* One use of a macro. */
typedef struct {
    expander *stream;
    macro *definition;
    token name;
    unsigned last_line;  /* of the closing parenthesis: the value of __LINE__ in the macro's body */
    argument *arguments; /* one for each parameter */
} invocation;

static skl_status push(expander *stream, token item, macro *ended)
{
    RETURN_IF_ERROR(macro_count_work(stream->macros, &item, 1));
    RETURN_IF_ERROR(RESERVE(stream->pending, stream->count, stream->capacity));
    stream->pending[stream->count++] = (struct pending_token){item, ended};
    return SKL_OK;
}

skl_status expander_prepend(expander *stream, const token_list *tokens)
{
    for (size_t left = tokens->count; left > 0; left--)
        RETURN_IF_ERROR(push(stream, tokens->items[left - 1], NULL));
    return SKL_OK;
}

static void pop_end_markers(expander *stream)
{
    while (stream->count > 0 && stream->pending[stream->count - 1].ended)
        stream->pending[--stream->count].ended->is_expanding = false;
}

skl_status expander_next_unexpanded(expander *stream, token *next)
{
    pop_end_markers(stream);
    *next = (token){0};
    if (stream->count == 0)
        return stream->read ? stream->read(stream->input, next) : SKL_OK;
    *next = stream->pending[--stream->count].item;
    const macro *named = macro_find(stream->macros, next);
    if (named && named->is_expanding)
        next->no_expand = true;
    return SKL_OK;
}

static bool parenthesis_is_next(expander *stream)
{
    pop_end_markers(stream);
    return stream->count > 0 ? token_is(&stream->pending[stream->count - 1].item, "(")
                             : stream->read && stream->parenthesis_is_next(stream->input);
}

void expander_free(expander *stream)
{
    free(stream->pending);
}

static skl_status expand_at_depth(macro_table *macros, const token_list *tokens, int depth,
                                  token_list *to)
{
    if (depth > MAX_ARGUMENT_DEPTH)
        return token_error(token_at(tokens, 0), "the macros nest too deeply");
    expander stream = {.macros = macros, .depth = depth};
    skl_status status = expander_prepend(&stream, tokens);
    while (status == SKL_OK) {
        token next;
        status = expander_next(&stream, &next);
        if (status != SKL_OK || !next.start)
            break;
        status = tokens_append(to, next);
    }
    expander_free(&stream);
    return status;
}

skl_status expand_all(macro_table *macros, const token_list *tokens, token_list *to)
{
    return expand_at_depth(macros, tokens, 0, to);
}

/* ---- One invocation of a macro ---- */

/* Reads from the opening parenthesis to the closing one. Commas outside nested parentheses
 * separate the arguments, except that the variadic argument keeps its commas. It may also be
 * left out. */
static skl_status read_arguments(invocation *use)
{
    const macro *definition = use->definition;
    size_t index = 0;
    token next;
    RETURN_IF_ERROR(expander_next_unexpanded(use->stream, &next));
    assert(token_is(&next, "("));
    for (size_t depth = 0;;) {
        RETURN_IF_ERROR(expander_next_unexpanded(use->stream, &next));
        if (!next.start)
            return token_error(&use->name, "missing ) after the arguments of macro %.*s",
                               SPELLING(&use->name));
        if (depth == 0 && token_is(&next, ")"))
            break;
        if (token_is(&next, "("))
            depth++;
        else if (token_is(&next, ")"))
            depth--;
        bool takes_the_rest = definition->is_variadic && index + 1 == definition->parameter_count;
        bool separates = depth == 0 && token_is(&next, ",") && !takes_the_rest;
        if (separates)
            index++;
        if (index >= definition->parameter_count)
            return token_error(&use->name, "too many arguments for macro %.*s",
                               SPELLING(&use->name));
        if (!separates)
            RETURN_IF_ERROR(tokens_append(&use->arguments[index].written, next));
    }
    use->last_line = next.line;
    size_t required = definition->parameter_count - (definition->is_variadic ? 1 : 0);
    if (index + 1 < required)
        return token_error(&use->name, "too few arguments for macro %.*s", SPELLING(&use->name));
    return SKL_OK;
}

static skl_status expand_argument(const invocation *use, argument *given)
{
    if (!given->is_expanded)
        RETURN_IF_ERROR(expand_at_depth(use->stream->macros, &given->written,
                                        use->stream->depth + 1, &given->expanded));
    given->is_expanded = true;
    return SKL_OK;
}

static skl_status substitute(invocation *use, token_list *to);

static bool is_va_opt(const macro *definition, size_t at)
{
    return definition->is_variadic && token_is(token_at(&definition->body, at), "__VA_OPT__");
}

/* __VA_OPT__(...) stands for what its parentheses hold, unless the variadic argument expands to
 * nothing. The contents are substituted as the body of a macro with the same arguments. Moves
 * the cursor past them. */
static skl_status append_va_opt(invocation *use, size_t *cursor, token_list *to)
{
    size_t open = *cursor + 1;
    *cursor = tokens_skip_brackets(&use->definition->body, open);
    macro inner = *use->definition;
    inner.body = tokens_slice(&inner.body, open + 1, *cursor - 1);
    if (!token_is(token_at(&use->definition->body, open), "(") ||
        tokens_contain(&inner.body, 0, inner.body.count, "__VA_OPT__") ||
        token_in(token_at(&inner.body, inner.body.count - 1), "# ##") ||
        token_is(token_at(&inner.body, 0), "##"))
        return token_error(&use->name, "malformed __VA_OPT__");
    argument *variadic = &use->arguments[inner.parameter_count - 1];
    RETURN_IF_ERROR(expand_argument(use, variadic));
    invocation optional = *use;
    optional.definition = &inner;
    return variadic->expanded.count > 0 ? substitute(&optional, to) : SKL_OK;
}

/* The cursor is at the operand of a #, and moves past it. */
static skl_status stringify_operand(invocation *use, size_t *cursor, token *string)
{
    macro_table *macros = use->stream->macros;
    if (!is_va_opt(use->definition, *cursor)) {
        size_t index = macro_parameter(use->definition, &use->definition->body.items[(*cursor)++]);
        assert(index < use->definition->parameter_count);
        return spelling_make_string(macros, &use->arguments[index].written, string);
    }

    token_list held = {0};
    skl_status status = append_va_opt(use, cursor, &held);
    if (status == SKL_OK)
        status = spelling_make_string(macros, &held, string);
    free(held.items);
    return status;
}

/* Appends what the body's token at the cursor stands for, and moves the cursor past it. */
static skl_status substitute_token(invocation *use, size_t *cursor, token_list *to)
{
    if (is_va_opt(use->definition, *cursor))
        return append_va_opt(use, cursor, to);
    macro_table *macros = use->stream->macros;
    const token_list *body = &use->definition->body;
    size_t at = (*cursor)++, start = to->count;
    token here = body->items[at];
    /* Errors in the expansion are reported where the macro is used. */
    here.file = use->name.file;
    here.line = token_is(&here, "__LINE__") ? use->last_line : use->name.line;
    here.column = use->name.column;
    if (use->definition->is_function_like && token_is(&here, "#"))
        RETURN_IF_ERROR(stringify_operand(use, cursor, &here));
    size_t index = macro_parameter(use->definition, &here);
    if (index == SIZE_MAX)
        return tokens_append(to, here);

    argument *given = &use->arguments[index];
    if (token_is(token_at(body, at - 1), "##") || token_is(token_at(body, at + 1), "##")) {
        RETURN_IF_ERROR(spelling_append_operand(macros, &given->written, to));
    } else {
        RETURN_IF_ERROR(expand_argument(use, given));
        for (size_t i = 0; i < given->expanded.count; i++)
            RETURN_IF_ERROR(tokens_append(to, given->expanded.items[i]));
    }
    if (to->count > start)
        to->items[start].follows_space = here.follows_space;
    return macro_count_work(macros, &here, to->count - start);
}

/* The ## operator: joins the token at index `right` to the one before it. */
static skl_status paste(macro_table *macros, token_list *tokens, size_t right)
{
    assert(right > 0 && right < tokens->count);
    text spelling = {0};
    text_format(&spelling, "%.*s%.*s", SPELLING(&tokens->items[right - 1]),
                SPELLING(&tokens->items[right]));
    RETURN_IF_ERROR(spelling_replace(macros, &spelling, &tokens->items[right - 1]));
    for (tokens->count--; right < tokens->count; right++)
        tokens->items[right] = tokens->items[right + 1];
    return SKL_OK;
}

/* Appends the macro's body with the arguments in place of the parameters, and with # and ##
 * applied. */
static skl_status substitute(invocation *use, token_list *to)
{
    const macro *definition = use->definition;
    const token_list *body = &definition->body;
    size_t left_start = 0; /* the index in `to` of what the next ## would have on its left */
    for (size_t at = 0; at < body->count;) {
        size_t start = to->count;
        if (!token_is(&body->items[at], "##")) {
            left_start = start;
            RETURN_IF_ERROR(substitute_token(use, &at, to));
            continue;
        }
        assert(at > 0 && at + 1 < body->count);
        /* A GNU extension: `, ## __VA_ARGS__` joins nothing, but drops the comma if the variadic
         * argument is empty. */
        bool is_optional_comma =
            definition->is_variadic && token_is(&body->items[at - 1], ",") &&
            macro_parameter(definition, &body->items[at + 1]) == definition->parameter_count - 1;
        at++;
        RETURN_IF_ERROR(substitute_token(use, &at, to));
        /* Either operand may be an empty argument, and then there is nothing to join. */
        bool has_left = start > left_start, has_right = to->count > start;
        if (is_optional_comma && has_left && !has_right)
            to->count--;
        else if (!is_optional_comma && has_left && has_right)
            RETURN_IF_ERROR(paste(use->stream->macros, to, start));
    }
    return SKL_OK;
}

/* Reads the arguments that follow a macro's name, and puts the expansion in front of the stream. */
static skl_status expand_invocation(expander *stream, macro *definition, const token *name)
{
    assert(definition->state == MACRO_DEFINED);
    invocation use = {
        .stream = stream, .definition = definition, .name = *name, .last_line = name->line};
    token_list replacement = {0};
    RETURN_IF_ERROR(ALLOCATE(use.arguments, definition->parameter_count));
    skl_status status = definition->is_function_like ? read_arguments(&use) : SKL_OK;
    if (status == SKL_OK)
        status = substitute(&use, &replacement);
    for (size_t i = 0; i < replacement.count; i++) {
        replacement.items[i].from_macro = true;
        if (i == 0)
            replacement.items[i].follows_space = name->follows_space;
    }
    if (status == SKL_OK)
        status = push(stream, *name, definition); /* the end marker */
    if (status == SKL_OK)
        status = expander_prepend(stream, &replacement);
    definition->is_expanding = true;
    for (size_t i = 0; i < definition->parameter_count; i++) {
        free(use.arguments[i].written.items);
        free(use.arguments[i].expanded.items);
    }
    free(use.arguments);
    free(replacement.items);
    return status;
}

/* Replaces __FILE__, __LINE__ or __COUNTER__ by its value. */
static skl_status expand_dynamic_macro(macro_table *macros, token *word)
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
    /* The space before a macro's name goes to the next token, even if the expansion is empty. */
    for (bool follows_space = false;; follows_space = next->follows_space) {
        RETURN_IF_ERROR(expander_next_unexpanded(stream, next));
        next->follows_space |= follows_space;
        if (!next->is_word || next->no_expand)
            return SKL_OK;
        macro *definition = macro_find(stream->macros, next);
        if (!definition && token_in(next, "__LINE__ __FILE__ __COUNTER__"))
            return expand_dynamic_macro(stream->macros, next);
        next->was_scanned = !definition;
        if (!definition || definition->state != MACRO_DEFINED)
            return SKL_OK;
        if (definition->is_function_like && !parenthesis_is_next(stream))
            return SKL_OK;
        RETURN_IF_ERROR(expand_invocation(stream, definition, next));
    }
}
