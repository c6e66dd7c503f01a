#include "function/predefined.h"

#include <stdlib.h>
#include <string.h>

struct predefined_macro {
    const char *use;       /* the question: a name, with any arguments */
    const char *expansion; /* NULL if it is no macro, or there is no answer yet */
    bool is_answered;
};

static skl_status add_question(predefined_macros *known, text *use)
{
    struct predefined_macro added = {0};
    RETURN_IF_ERROR(RESERVE(known->items, known->count, known->capacity));
    RETURN_IF_ERROR(pool_keep_text(&known->memory, use, &added.use));
    known->items[known->count++] = added;
    return SKL_OK;
}

static skl_status find_or_add(predefined_macros *known, const token_list *use, size_t *index)
{
    text spelt = {0};
    tokens_spell(use, &spelt);
    *index = 0;
    while (*index < known->count && strcmp(known->items[*index].use, text_string(&spelt)) != 0)
        ++*index;
    skl_status status = text_status(&spelt);
    if (status == SKL_OK && *index == known->count)
        status = add_question(known, &spelt);
    text_free(&spelt);
    return status;
}

skl_status predefined_find(predefined_macros *known, const token_list *use, const char **expansion)
{
    size_t index;
    RETURN_IF_ERROR(find_or_add(known, use, &index));
    *expansion = known->items[index].expansion;
    if (!known->items[index].is_answered)
        known->lacks_answers = true;
    return SKL_OK;
}

skl_status predefined_prefetch(predefined_macros *known, const token *name)
{
    size_t index;
    return find_or_add(known, &(token_list){.items = (token *)name, .count = 1}, &index);
}

/* The string has a line for each question. It is empty if the name is no macro. Otherwise it is
 * the expansion in parentheses, which keep an expansion with commas in one argument. */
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
        /* These count as defined, but to expand them without arguments is an error. */
        bool lacks_arguments =
            !use[name.length] && token_in(&name, "__has_* __is_* __building_module _Pragma");
        text_format(to, "#ifdef %.*s\n%s((%s))\n#endif\n\"\\n\"\n", SPELLING(&name),
                    lacks_arguments ? "SKL_AS_STRING" : "SKL_EXPANDED", use);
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
