#include "function/macros.h"

#include <assert.h>

enum { MAX_WORK = 1 << 21 };

static size_t bucket_of(const token *name)
{
    size_t hash = 0;
    for (size_t i = 0; i < name->length; i++)
        hash = (hash * 31 + (unsigned char)name->start[i]) % MACRO_BUCKETS;
    return hash;
}

macro *macro_find(const macro_table *table, const token *name)
{
    macro *found = name->is_word ? table->buckets[bucket_of(name)] : NULL;
    while (found && !token_same(&found->name, name))
        found = found->earlier;
    return found && found->state != MACRO_UNMENTIONED ? found : NULL;
}

static skl_status prepend(macro_table *table, macro **list, macro record)
{
    macro *added = pool_allocate(table->memory, sizeof *added);
    if (!added)
        return SKL_ERR_MEMORY;
    *added = record;
    added->is_expanding = false;
    added->earlier = *list;
    *list = added;
    return SKL_OK;
}

static skl_status insert(macro_table *table, macro record)
{
    return prepend(table, &table->buckets[bucket_of(&record.name)], record);
}

size_t macro_parameter(const macro *of, const token *word)
{
    for (size_t i = 0; word->is_word && i < of->parameter_count; i++) {
        assert(2 * i < of->parameters.count);
        const token *name = &of->parameters.items[2 * i]; /* commas have the odd indices */
        if (token_is(name, "...") ? token_is(word, "__VA_ARGS__") : token_same(name, word))
            return i;
    }
    return SIZE_MAX;
}

/* Checks and counts the parameters: names with commas between them. The last may be `...`, or a
 * name followed by `...`. */
static skl_status read_parameters(macro *defined)
{
    const token_list *list = &defined->parameters;
    for (size_t at = 0; at < list->count; at++) {
        const token *here = &list->items[at];
        bool is_last = at + 1 == list->count;
        defined->is_variadic = is_last && token_is(here, "...");
        bool is_expected = at % 2 == 0 ? here->is_word : token_is(here, ",") && !is_last;
        if (!is_expected && !defined->is_variadic)
            return token_error(here, "unexpected \"%.*s\" among the parameters of macro %.*s",
                               SPELLING(here), SPELLING(&defined->name));
    }
    defined->parameter_count = (list->count + 1) / 2;
    return SKL_OK;
}

/* expand.c relies on this: each ## has two operands, and each # of a function-like macro has
 * one. */
static skl_status check_body(const macro *defined)
{
    const token_list *body = &defined->body;
    for (size_t at = 0; at < body->count; at++) {
        const token *here = &body->items[at], *next = token_at(body, at + 1);
        if (token_is(here, "##") && (at == 0 || at + 1 == body->count))
            return token_error(here, "## cannot stand at either end of a macro");
        if (defined->is_function_like && token_is(here, "#") &&
            !(defined->is_variadic && token_is(next, "__VA_OPT__")) &&
            macro_parameter(defined, next) == SIZE_MAX)
            return token_error(here, "# is not followed by a parameter of the macro");
    }
    return SKL_OK;
}

skl_status macro_define(macro_table *table, const token *directive, const token_list *line)
{
    macro defined = {.name = *token_at(line, 0), .state = MACRO_DEFINED};
    if (!defined.name.is_word || token_is(&defined.name, "defined"))
        return token_error(directive, "#define needs the name of a macro");
    size_t body = 1;
    if (token_is(token_at(line, 1), "(") && !line->items[1].follows_space) {
        size_t close = tokens_find(line, 2, line->count, ")");
        if (close == line->count)
            return token_error(directive, "missing ) after the parameters of macro %.*s",
                               SPELLING(&defined.name));
        defined.is_function_like = true;
        defined.parameters = tokens_slice(line, 2, close);
        RETURN_IF_ERROR(read_parameters(&defined));
        body = close + 1;
    }
    defined.body = tokens_slice(line, body, line->count);
    RETURN_IF_ERROR(check_body(&defined));
    return insert(table, defined);
}

skl_status macro_undefine(macro_table *table, const token *name)
{
    return insert(table, (macro){.name = *name, .state = MACRO_UNDEFINED});
}

skl_status macro_push(macro_table *table, const token *name)
{
    const macro *now = macro_find(table, name);
    macro unmentioned = {.name = *name, .state = MACRO_UNMENTIONED};
    return prepend(table, &table->pushed, now ? *now : unmentioned);
}

skl_status macro_pop(macro_table *table, const token *name)
{
    macro **link = &table->pushed;
    while (*link && !token_same(&(*link)->name, name))
        link = &(*link)->earlier;
    if (!*link)
        return SKL_OK;
    macro saved = **link;
    *link = saved.earlier;
    return insert(table, saved);
}

skl_status macro_is_defined(macro_table *table, const token *name, bool *is_defined)
{
    const macro *own = macro_find(table, name);
    if (own) {
        *is_defined = own->state == MACRO_DEFINED;
        return SKL_OK;
    }
    const char *expansion;
    token_list use = {.items = (token *)name, .count = 1};
    RETURN_IF_ERROR(predefined_find(table->predefined, &use, &expansion));
    *is_defined = expansion != NULL;
    return SKL_OK;
}

skl_status macro_count_work(macro_table *table, const token *at, size_t amount)
{
    table->work += amount;
    return table->work > MAX_WORK ? token_error(at, "the macros expand to too much") : SKL_OK;
}

void macro_write_all(const macro_table *table, text *to)
{
    for (size_t bucket = 0; bucket < MACRO_BUCKETS; bucket++)
        for (const macro *next = table->buckets[bucket]; next; next = next->earlier) {
            if (next->state != MACRO_DEFINED || macro_find(table, &next->name) != next)
                continue;
            text_format(to, "#define %.*s%s", SPELLING(&next->name),
                        next->is_function_like ? "(" : "");
            tokens_spell(&next->parameters, to);
            text_add(to, next->is_function_like ? ") " : " ");
            tokens_spell(&next->body, to);
            /* A backslash at the body's end joins the empty line, not the next directive. */
            text_add(to, "\n\n");
        }
}
