#include "function/scope.h"

#include <stdlib.h>

static size_t position_of(const scope *of, size_t code_index)
{
    return code_index < of->code->count ? of->code->items[code_index].position : SIZE_MAX;
}

/* The function whose definition holds this token of the source, or NULL. */
static const declaration *function_around(const scope *of, size_t position)
{
    for (size_t i = 0; i < of->names->count; i++) {
        const declaration *function = &of->names->items[i];
        if (function->body > 0 && position_of(of, function->start) <= position &&
            position < position_of(of, function->end))
            return function;
    }
    return NULL;
}

static bool is_used_as_member(const token_list *tokens, size_t index)
{
    return token_in(token_at(tokens, index - 1), ". ->");
}

static bool is_renamed_in_code(const scope *of, size_t index, const declaration *declared)
{
    const token *word = &of->tokens->items[index];
    if (index < position_of(of, declared->at))
        return false;
    /* OpenCL C has no recursion, so a function that calls its own name means the built-in one. */
    const declaration *around = function_around(of, index);
    return !(around && index > position_of(of, around->body) && token_same(around->name, word) &&
             token_is(token_at(of->tokens, index + 1), "("));
}

/* What precedes a function's head: attributes that help, and keep C99's `inline` linkable. */
static void write_before(const scope *of, size_t index, text *to)
{
    const token *here = &of->tokens->items[index];
    const declaration *function = here->in_directive ? NULL : function_around(of, index);
    if (!function || position_of(of, function->start) != index)
        return;
    bool is_inline = false, has_linkage = false, is_kernel = false;
    for (size_t at = function->start; at < function->at; at++) {
        is_inline |= token_in(&of->code->items[at], "inline __inline __inline__");
        has_linkage |= token_in(&of->code->items[at], "static extern");
        is_kernel |= token_in(&of->code->items[at], "kernel __kernel");
    }
    if (of->inline_all && !is_kernel)
        text_add(to, "__attribute__((always_inline)) ");
    if (is_inline && !has_linkage && !is_kernel &&
        declarations_lookup(of->names, function->name) == function)
        text_add(to, "static ");
}

static void write_tokens(const scope *of, text *to)
{
    const token_list *tokens = of->tokens;
    const char *written = of->source;
    size_t hash = 0, members_end = 0, brackets_end = 0;
    for (size_t index = 0; index < tokens->count; index++) {
        const token *here = &tokens->items[index];
        text_append(to, written, (size_t)(here->start - written));
        write_before(of, index, to);
        text_append(to, here->start, here->length);
        written = here->start + here->length;

        hash = here->opens_directive ? index : hash;
        if (token_is(here, "{") && index >= members_end &&
            (token_in(token_at(tokens, index - 1), "struct union") ||
             token_in(token_at(tokens, index - 2), "struct union")))
            members_end = tokens_skip_brackets(tokens, index);
        if (index < members_end && index >= brackets_end &&
            (token_in(here, "[ (") ||
             (token_is(here, "{") && (token_is(token_at(tokens, index - 1), "enum") ||
                                      token_is(token_at(tokens, index - 2), "enum")))))
            brackets_end = tokens_skip_brackets(tokens, index);

        const declaration *declared = declarations_lookup(of->names, here);
        bool names_member = index < members_end && index >= brackets_end &&
                            token_in(token_at(tokens, index + 1), "; , [ :");
        if (!declared || names_member || is_used_as_member(tokens, index))
            continue;
        if (here->in_directive ? token_is(token_at(tokens, hash + 1), "define") && index > hash + 2
                               : is_renamed_in_code(of, index, declared))
            text_add(to, of->suffix);
    }
    text_add(to, written);
}

static void for_each_macro(const scope *of, bool closing, text *to)
{
    for (size_t index = 0; index + 2 < of->tokens->count; index++) {
        const token *hash = &of->tokens->items[index], *name = hash + 2;
        if (!hash->opens_directive || !token_in(hash + 1, "define undef") || !name->is_word)
            continue;
        if (closing)
            text_format(to, "#undef %.*s\n", (int)name->length, name->start);
        text_format(to, "#pragma %s_macro(\"%.*s\")\n", closing ? "pop" : "push", (int)name->length,
                    name->start);
    }
}

void scope_open(const scope *of, text *to)
{
    for_each_macro(of, false, to);
    text_add(to, "#line 1 \"source\"\n");
    write_tokens(of, to);
    text_add(to, "\n\n");
}

skl_status scope_write_expression(const scope *of, const char *expression, text *to)
{
    token_list tokens;
    skl_status status = tokens_read(expression, &tokens);
    const char *written = expression;
    for (size_t index = 0; index < tokens.count; index++) {
        const token *here = &tokens.items[index];
        text_append(to, written, (size_t)(here->start - written) + here->length);
        written = here->start + here->length;
        if (declarations_lookup(of->names, here) && !is_used_as_member(&tokens, index))
            text_add(to, of->suffix);
    }
    free(tokens.items);
    return status;
}

void scope_close(const scope *of, text *to)
{
    for_each_macro(of, true, to);
}
