#include "function/window_types.h"

#include <string.h>

#include "function/head.h"
#include "kernels/window_head.cl.h"

static const char opening[] = "skl_window(";

bool is_window_type(const char *name)
{
    return strcmp(name, "skl_window") == 0 || strncmp(name, opening, strlen(opening)) == 0;
}

const element_type *window_element(const element_type *registered, const char *name)
{
    if (strncmp(name, opening, strlen(opening)) != 0)
        return NULL;
    const char *inner = name + strlen(opening);
    return type_find_token(registered, &(token){.start = inner, .length = strcspn(inner, ")")});
}

/* Makes the single word for the code from `at`, which is skl_window, to before `end`. */
static skl_status name_window(const translation_unit *unit, const element_type *registered,
                              pool *memory, size_t at, size_t end, token *word)
{
    declared_type inner = head_type(unit, at + 2, end - 1);
    const element_type *type = type_find_from(registered, inner.type);
    if (!type || inner.passed != BY_VALUE || !token_is(&unit->code.items[end - 1], ")"))
        return token_error(word,
                           "a window cannot hold \"%s\"; name an element type of OpenCL C, or one "
                           "that is registered with SKL_DEFINE",
                           inner.declared);
    text name = {0};
    text_format(&name, "%s%s)", opening, type->name);
    word->length = name.length;
    return pool_keep_text(memory, &name, &word->start);
}

/* `skl_window (w)` may also declare a plain window w, with needless parentheses round its name. */
static bool is_parenthesised_name(const translation_unit *unit, const element_type *registered,
                                  size_t at, size_t end)
{
    return end == at + 4 && token_in(token_at(&unit->code, end), ", ) ; =") &&
           !type_find_from(registered, head_type(unit, at + 2, end - 1).type);
}

/* Edits the unit's tokens, and marks those that are to be removed with a length of 0. The unit's
 * code has its own copies, so it can still be read meanwhile. */
static skl_status join_at(translation_unit *unit, const element_type *registered, pool *memory,
                          size_t at)
{
    const token *code = unit->code.items;
    token *tokens = unit->tokens.items;
    size_t end = tokens_skip_brackets(&unit->code, at + 1);
    if (is_parenthesised_name(unit, registered, at, end)) {
        tokens[code[at + 1].position].length = tokens[code[end - 1].position].length = 0;
        return SKL_OK;
    }
    RETURN_IF_ERROR(name_window(unit, registered, memory, at, end, &tokens[code[at].position]));
    for (size_t gone = code[at].position + 1; gone <= code[end - 1].position; gone++)
        tokens[gone].length = 0;
    return SKL_OK;
}

skl_status window_types_join(translation_unit *unit, const element_type *registered, pool *memory)
{
    bool found = false;
    for (size_t at = 0; at + 2 < unit->code.count; at++)
        if (token_is(&unit->code.items[at], "skl_window") &&
            token_is(&unit->code.items[at + 1], "(")) {
            RETURN_IF_ERROR(join_at(unit, registered, memory, at));
            found = true;
        }
    if (!found)
        return SKL_OK;

    /* Close up the tokens in place, and hand their array over to a new unit. */
    translation_unit joined = {.tokens = unit->tokens};
    joined.tokens.count = 0;
    for (size_t at = 0; at < unit->tokens.count; at++) {
        const token *here = &unit->tokens.items[at];
        if (here->length == 0 && !here->is_pragma)
            continue;
        if (at < unit->source_end)
            joined.source_end++;

        joined.tokens.items[joined.tokens.count++] = *here;
    }
    unit->tokens = (token_list){0};
    unit_free(unit);
    *unit = joined;
    return unit_read(unit);
}

void window_types_declare(const element_type *registered, const element_type *first,
                          const char *source, bool stubs, text *to)
{
    text others = {0};
    for (const char *at = strstr(source, opening); at; at = strstr(at + 1, opening)) {
        const element_type *type = window_element(registered, at);
        if (type && type != first && !mentions_word(text_string(&others), type->name))
            text_format(&others, " SKL_DO(%s)", type->name);
    }
    text_format(to, "#define SKL_FIRST_WINDOW(SKL_DO) SKL_DO(%s)\n", first->name);
    text_add(to, "#define SKL_OTHER_WINDOWS(SKL_DO)");
    text_join(to, &others);
    text_format(to, "\n#define SKL_STUBS %d\n%s", stubs, window_head_cl);
    text_free(&others);
}
