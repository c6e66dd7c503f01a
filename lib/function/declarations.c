#include "function/declarations.h"

bool token_is_keyword(const token *word)
{
    return token_in(word, "void bool char short int long float double half signed unsigned const "
                          "volatile restrict __restrict __restrict__ static inline __inline "
                          "__inline__ extern register typedef struct union enum sizeof kernel "
                          "__kernel global __global local __local constant __constant private "
                          "__private");
}

static skl_status declare(declaration_list *found, declaration added)
{
    TRY(RESERVE(found->items, found->count, found->capacity));
    found->items[found->count++] = added;
    return SKL_OK;
}

/* Tags and enumerators belong to the file's scope, however deep in a struct they stand. */
static skl_status find_tags(const token_list *code, size_t from, size_t to, declaration_list *found)
{
    for (size_t at = from; at < to; at++) {
        if (!token_in(&code->items[at], "struct union enum"))
            continue;
        bool is_enum = token_is(&code->items[at], "enum");
        size_t next = at + 1;
        if (token_at(code, next)->is_word && token_in(token_at(code, ++next), "{ ;"))
            TRY(declare(found, (declaration){.name = &code->items[next - 1], .at = next - 1}));
        if (!is_enum || !token_is(token_at(code, next), "{"))
            continue;
        size_t end = tokens_skip_brackets(code, next);
        for (at = next + 1; at < end; at++) {
            if (code->items[at].is_word && token_in(&code->items[at - 1], "{ ,"))
                TRY(declare(found, (declaration){.name = &code->items[at], .at = at}));
            if (token_in(&code->items[at], "( [ {"))
                at = tokens_skip_brackets(code, at) - 1;
        }
        at = end - 1;
    }
    return SKL_OK;
}

/* Reads up to a semicolon or the end of a function's body, and moves the cursor past it. */
static skl_status read_declaration(const token_list *code, size_t *cursor, declaration_list *found)
{
    size_t start = *cursor, at = start, shared_end = 0, own_start = 0;
    bool in_initializer = false, plain = true, defines_enum = false, is_typedef = false;
    for (; at < code->count && !token_is(&code->items[at], ";"); at++) {
        const token *here = &code->items[at], *next = token_at(code, at + 1);
        bool follows_tag_word = at > start && token_in(here - 1, "struct union enum");
        is_typedef |= token_is(here, "typedef");
        defines_enum |= token_is(here, "enum");

        bool declares = here->is_word && at > start && !in_initializer && !follows_tag_word &&
                        !token_is_keyword(here) && token_in(next, "; , = [ (");
        if (shared_end == 0 && (declares || token_is(here, "*")))
            shared_end = own_start = at;

        if (declares) {
            declaration added = {.name = here,
                                 .start = start,
                                 .at = at,
                                 .shared_end = shared_end,
                                 .own_start = own_start};
            added.is_alias = is_typedef && plain && token_in(next, "; ,");
            added.is_enum_type = is_typedef && defines_enum;
            size_t after = token_is(next, "(") ? tokens_skip_brackets(code, at + 1) : at;
            if (token_is(token_at(code, after), "{")) {
                added.body = after;
                added.end = *cursor = tokens_skip_brackets(code, after);
                return declare(found, added);
            }
            TRY(declare(found, added));
        } else if (token_in(here, "( [ {")) {
            size_t end = tokens_skip_brackets(code, at);
            /* A body whose head came from a macro with arguments. */
            if (token_is(here, "{") && at == start) {
                *cursor = end;
                return SKL_OK;
            }
            plain = false;
            at = end - 1;
        } else if (token_in(here, "= ,")) {
            in_initializer = token_is(here, "=");
            own_start = at + 1;
        }
    }
    *cursor = at + 1;
    return find_tags(code, start, at, found);
}

skl_status declarations_find(const token_list *code, declaration_list *found)
{
    *found = (declaration_list){0};
    for (size_t cursor = 0; cursor < code->count;)
        TRY(read_declaration(code, &cursor, found));
    return SKL_OK;
}

const declaration *declarations_lookup(const declaration_list *all, const token *name)
{
    const declaration *first = NULL;
    for (size_t i = 0; name->is_word && i < all->count; i++)
        if (token_same(all->items[i].name, name) && (!first || all->items[i].at < first->at))
            first = &all->items[i];
    return first;
}
