#include "function/predefined.h"

#include <stdlib.h>
#include <string.h>

struct predefined_macro {
    const char *use, *expansion;
    bool is_answered;
};

skl_status predefined_find(predefined_macros *known, const token_list *use, const char **expansion)
{
    text spelt = {0};
    tokens_spell(use, &spelt);
    size_t index = 0;
    while (index < known->count && strcmp(known->items[index].use, text_string(&spelt)) != 0)
        index++;
    skl_status status = text_status(&spelt);
    if (index == known->count) {
        struct predefined_macro added = {0};
        if (status == SKL_OK)
            status = RESERVE(known->items, known->count, known->capacity);
        if (status == SKL_OK)
            status = pool_keep_text(&known->memory, &spelt, &added.use);
        if (status == SKL_OK)
            known->items[known->count++] = added;
    }
    text_free(&spelt);
    if (status == SKL_OK && expansion) {
        *expansion = known->items[index].expansion;
        known->lacks_answers |= !known->items[index].is_answered;
    }
    return status;
}

/* Each answer is a line: the expansion in brackets, which keep its commas together, or nothing. */
size_t predefined_write_questions(const predefined_macros *known, text *to)
{
    size_t count = 0;
    text_add(to, "#line 1 \"condition\"\n"
                 "#define SKL_AS_STRING(tokens) #tokens\n"
                 "#define SKL_EXPANDED(tokens) SKL_AS_STRING(tokens)\n"
                 "__constant char skl_answers[] = \"\"\n");
    for (size_t i = 0; i < known->count; i++) {
        if (known->items[i].is_answered)
            continue;
        const char *use = known->items[i].use;
        token name = {.start = use, .length = strcspn(use, " (")};
        /* These count as macros, but are errors without their arguments. */
        bool is_bare =
            !use[name.length] && token_in(&name, "__has_* __is_* __building_module _Pragma");
        text_format(to, "#ifdef %.*s\n%s((%s))\n#endif\n\"\\n\"\n", SPELLING(&name),
                    is_bare ? "SKL_AS_STRING" : "SKL_EXPANDED", use);
        count++;
    }
    text_add(to, ";\n");
    return count;
}

skl_status predefined_take_answers(predefined_macros *known, const char *answers)
{
    for (size_t i = 0; i < known->count; i++) {
        struct predefined_macro *asked = &known->items[i];
        if (asked->is_answered)
            continue;
        size_t length = strcspn(answers, "\n");
        if (!answers[length])
            return FAIL(SKL_ERR_BUILD, "the compiler's macro %s is too long to read", asked->use);
        if (length >= strlen("()")) {
            text expansion = {0};
            text_append(&expansion, answers + 1, length - strlen("()"));
            RETURN_IF_ERROR(pool_keep_text(&known->memory, &expansion, &asked->expansion));
        }
        asked->is_answered = true;
        answers += length + 1;
    }
    known->lacks_answers = false;
    return SKL_OK;
}

void predefined_drop_questions(predefined_macros *known)
{
    while (known->count > 0 && !known->items[known->count - 1].is_answered)
        known->count--;
    known->lacks_answers = false;
}

void predefined_free(predefined_macros *known)
{
    free(known->items);
    pool_free(&known->memory);
    *known = (predefined_macros){0};
}
