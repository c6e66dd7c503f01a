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

static token truth_at(token place, bool holds)
{
    place.start = holds ? "1" : "0";
    place.length = 1;
    place.is_word = false;
    return place;
}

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
static skl_status expand_own(condition *in, token_list *to)
{
    for (;;) {
        token next;
        RETURN_IF_ERROR(expander_next(&in->stream, &next));
        if (!next.start)
            return SKL_OK;
        if (token_is(&next, "defined")) {
            bool is_defined = false;
            RETURN_IF_ERROR(read_defined(in, &is_defined));
            next = truth_at(next, is_defined);
        }
        RETURN_IF_ERROR(tokens_append(to, next));
    }
}

/* The names that are left may be the compiler's macros. */
static skl_status expand_the_rest(condition *in, const token_list *line, token_list *to)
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
            RETURN_IF_ERROR(tokens_append(to, truth_at(*here, found.path != NULL)));
        } else {
            RETURN_IF_ERROR(here->is_word ? spelling_append_predefined(macros, &use, to)
                                          : tokens_append(to, *here));
        }
    }
    return SKL_OK;
}

static uint64_t value_of_leftover(const void *subject, const token *word)
{
    (void)subject;
    return token_is(word, "true");
}

skl_status condition_decide(macro_table *macros, const folder_list *folders, const char *includer,
                            const token *directive, const token_list *line, bool *holds)
{
    if (!token_in(directive, "if elif")) {
        if (!token_at(line, 0)->is_word)
            return token_error(directive, "#%.*s needs the name of a macro", SPELLING(directive));
        RETURN_IF_ERROR(macro_is_defined(macros, line->items, holds));
        *holds ^= token_in(directive, "ifndef elifndef");
        return SKL_OK;
    }
    condition in = {{.macros = macros}, folders, includer, directive};
    token_list own = {0}, all = {0};
    uint64_t value = 0;
    skl_status status = expander_prepend(&in.stream, line);
    if (status == SKL_OK)
        status = expand_own(&in, &own);
    if (status == SKL_OK)
        status = expand_the_rest(&in, &own, &all);
    if (status == SKL_OK)
        status = evaluate(&all, directive, value_of_leftover, NULL, &value);
    *holds = value != 0;
    expander_free(&in.stream);
    free(own.items);
    free(all.items);
    return status;
}

skl_status condition_note_names(predefined_macros *predefined, const token_list *file)
{
    bool in_condition = false;
    for (size_t at = 0; at < file->count; at++) {
        token *here = &file->items[at];
        if (here->starts_line) {
            in_condition = token_is(here, "#") && token_in(token_at(file, at + 1), "if* elif*") &&
                           !here[1].starts_line;
            at += in_condition;
        } else if (in_condition && here->is_word && !token_is(here, "defined")) {
            RETURN_IF_ERROR(predefined_find(predefined, &(token_list){here, 1, 0}, NULL));
        }
    }
    return SKL_OK;
}
