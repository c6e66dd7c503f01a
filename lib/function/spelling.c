#include "function/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "function/element_type.h"

/* Appends the tokens of a text, with the location of `origin`. */
static skl_status append_text(macro_table *macros, const char *source, const token *origin,
                              token_list *to)
{
    token_list read;
    skl_status status = tokens_read(macros->memory, source, origin->file, &read);
    for (size_t i = 0; status == SKL_OK && i < read.count; i++) {
        token next = read.items[i];
        next.line = origin->line;
        next.column = origin->column;
        next.from_macro = true;
        next.follows_space = i == 0 ? origin->follows_space : next.follows_space;
        status = tokens_append(to, next);
    }
    free(read.items);
    return status;
}

skl_status spelling_replace(macro_table *macros, text *spelling, token *changed)
{
    token_list read = {0};
    skl_status status = text_status(spelling);
    if (status == SKL_OK)
        status = macro_count_work(macros, changed, spelling->length);
    if (status == SKL_OK)
        status = append_text(macros, text_string(spelling), changed, &read);
    if (status == SKL_OK && read.count == 1)
        *changed = read.items[0];
    else if (status == SKL_OK)
        status = token_error(changed, "# or ## makes \"%s\", which is not one token",
                             text_string(spelling));
    free(read.items);
    text_free(spelling);
    return status;
}

skl_status spelling_append_predefined(macro_table *macros, const token_list *use, token_list *to)
{
    const char *expansion = NULL;
    if (!macro_find(macros, use->items))
        RETURN_IF_ERROR(predefined_find(macros->predefined, use, &expansion));
    if (expansion)
        return append_text(macros, expansion, use->items, to);
    for (size_t i = 0; i < use->count; i++)
        RETURN_IF_ERROR(tokens_append(to, use->items[i]));
    return SKL_OK;
}

/* Whether it is worth asking the compiler about a word. An ordinary preprocessor would have
 * expanded it only if it has been scanned, as when one macro passes its argument to another. It
 * must also look like a macro of the compiler's. The names of built-in functions do not,
 * although some compilers define those as macros too. */
static bool may_be_predefined(const token *word)
{
    bool is_capitals = word->length > 2;
    for (size_t i = 0; i < word->length; i++)
        is_capitals &= word->start[i] < 'a' || word->start[i] > 'z';
    return word->was_scanned && (is_capitals || token_in(word, "__* cl_khr_*"));
}

/* The library defines names such as uint32_t and cl_uint as macros (see type.c), so they need
 * the same care as the compiler's. Gives the OpenCL C type that such a name stands for, or NULL
 * for any other word. */
static const char *resolve_type_alias(const macro_table *macros, const token *word)
{
    char name[sizeof "cl_double16"];
    if (!word->was_scanned || word->length >= sizeof name)
        return NULL;
    (void)snprintf(name, sizeof name, "%.*s", SPELLING(word));
    const element_type *type = type_find_from(NULL, name);
    if (!type || strcmp(type->name, name) == 0)
        return NULL;
    /* The source may have its own, as in `typedef uint uint32_t;`. */
    for (size_t at = 0; at < macros->output->count; at++)
        if (token_same(&macros->output->items[at], word) &&
            token_is(token_at(macros->output, at + 1), ";"))
            return NULL;
    return type->name;
}

skl_status spelling_append_operand(macro_table *macros, const token_list *written, token_list *to)
{
    for (size_t i = 0; i < written->count; i++) {
        token *here = &written->items[i];
        const char *type = resolve_type_alias(macros, here);
        if (type)
            RETURN_IF_ERROR(append_text(macros, type, here, to));
        else if (may_be_predefined(here))
            RETURN_IF_ERROR(spelling_append_predefined(macros, &(token_list){here, 1, 0}, to));
        else
            RETURN_IF_ERROR(tokens_append(to, *here));
    }
    return SKL_OK;
}

skl_status spelling_make_string(macro_table *macros, const token_list *written, token *string)
{
    token_list operand = {0};
    skl_status status = spelling_append_operand(macros, written, &operand);
    text spelling = {0};
    text_add(&spelling, "\"");
    for (size_t at = 0; at < operand.count; at++) {
        const token *here = &operand.items[at];
        bool is_literal = *here->start == '"' || *here->start == '\'';
        text_add(&spelling, at > 0 && here->follows_space ? " " : "");
        for (const char *letter = here->start; letter < here->start + here->length; letter++)
            text_format(&spelling,
                        is_literal && (*letter == '"' || *letter == '\\') ? "\\%c" : "%c", *letter);
    }
    text_add(&spelling, "\"");
    if (status == SKL_OK)
        status = spelling_replace(macros, &spelling, string);
    text_free(&spelling);
    free(operand.items);
    return status;
}
