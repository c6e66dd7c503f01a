/* The expression of an #if goes through three steps:
 *
 *     1. The source's macros are expanded, and each `defined` is replaced by 0 or 1.
 *     2. The compiler's macros and __has_include are replaced by their values.
 *     3. The result is evaluated. Any identifier that is left counts as 0, except `true`. */
#include "function/condition.h"

#include <stdlib.h>

#include "function/evaluate.h"
#include "function/expand.h"
#include "function/spelling.h"

typedef struct {
    expander stream;
    const folder_list *folders;
    const char *includer;
    const token *directive;
} condition;

/* A 1 or 0 with the location of `origin`. */
static token boolean_token(token origin, bool holds)
{
    origin.start = holds ? "1" : "0";
    origin.length = 1;
    origin.is_word = false;
    return origin;
}

/* Reads the operand of `defined`: a name, with or without parentheses. */
static skl_status read_defined(condition *in, bool *is_defined)
{
    token name, close = {.start = ")", .length = 1};
    RETURN_IF_ERROR(expander_next_unexpanded(&in->stream, &name));
    if (token_is(&name, "(")) {
        RETURN_IF_ERROR(expander_next_unexpanded(&in->stream, &name));
        RETURN_IF_ERROR(expander_next_unexpanded(&in->stream, &close));
    }
    if (!name.is_word || !token_is(&close, ")"))
        return token_error(in->directive, "`defined` needs the name of a macro");
    return macro_is_defined(in->stream.macros, &name, is_defined);
}

/* Expands the source's macros, but not the operands of `defined`. */
static skl_status expand_source_macros(condition *in, token_list *to)
{
    for (;;) {
        token next;
        RETURN_IF_ERROR(expander_next(&in->stream, &next));
        if (!next.start)
            return SKL_OK;
        if (token_is(&next, "defined")) {
            bool is_defined = false;
            RETURN_IF_ERROR(read_defined(in, &is_defined));
            next = boolean_token(next, is_defined);
        }
        RETURN_IF_ERROR(tokens_append(to, next));
    }
}

static skl_status expand_compiler_macros(condition *in, const token_list *line, token_list *to)
{
    macro_table *macros = in->stream.macros;
    for (size_t at = 0, end; at < line->count; at = end) {
        const token *here = &line->items[at];
        bool has_arguments = here->is_word && token_is(token_at(line, at + 1), "(");
        end = has_arguments ? tokens_skip_brackets(line, at + 1) : at + 1;
        token_list use = tokens_slice(line, at, end), name = tokens_slice(line, at + 2, end - 1);
        if (token_in(here, "__has_include __has_include_next")) {
            header found;
            RETURN_IF_ERROR(
                header_find(macros->memory, in->folders, in->includer, here, &name, &found));
            RETURN_IF_ERROR(tokens_append(to, boolean_token(*here, found.path != NULL)));
        } else {
            RETURN_IF_ERROR(here->is_word ? spelling_append_predefined(macros, &use, to)
                                          : tokens_append(to, *here));
        }
    }
    return SKL_OK;
}

static uint64_t value_of_identifier(const void *subject, const token *word)
{
    (void)subject;
    return token_is(word, "true");
}

skl_status condition_evaluate(macro_table *macros, const folder_list *folders, const char *includer,
                              const token *directive, const token_list *line, bool *holds)
{
    if (!token_in(directive, "if elif")) {
        if (!token_at(line, 0)->is_word)
            return token_error(directive, "#%.*s needs the name of a macro", SPELLING(directive));
        RETURN_IF_ERROR(macro_is_defined(macros, line->items, holds));
        if (token_in(directive, "ifndef elifndef"))
            *holds = !*holds;
        return SKL_OK;
    }
    condition in = {{.macros = macros}, folders, includer, directive};
    token_list own = {0}, all = {0};
    uint64_t value = 0;
    skl_status status = expander_prepend(&in.stream, line);
    if (status == SKL_OK)
        status = expand_source_macros(&in, &own);
    if (status == SKL_OK)
        status = expand_compiler_macros(&in, &own, &all);
    if (status == SKL_OK)
        status = evaluate(&all, directive, value_of_identifier, NULL, &value);
    *holds = value != 0;
    expander_free(&in.stream);
    free(own.items);
    free(all.items);
    return status;
}

skl_status condition_prefetch_names(predefined_macros *predefined, const token_list *file)
{
    bool in_condition = false;
    for (size_t at = 0; at < file->count; at++) {
        const token *here = &file->items[at], *next = token_at(file, at + 1);
        if (here->starts_line) {
            in_condition = token_is(here, "#") && token_in(next, "if* elif*") && !next->starts_line;
            if (in_condition)
                at++; /* the directive's own name */
        } else if (in_condition && here->is_word && !token_is(here, "defined")) {
            RETURN_IF_ERROR(predefined_prefetch(predefined, here));
        }
    }
    return SKL_OK;
}
