#include "function/emit.h"

#include <string.h>

#include "base/numbers.h"

/* A longer gap gets a #line in place of empty lines. */
enum { LONGEST_GAP = 16, LAST_KEPT_COLUMN = 200 };

/* Pragmas that last to the end of a program, by the word that tells them, and their antidotes. */
static const struct {
    const char *word, *opening, *closing;
} lasting[] = {{"pack", "", "#pragma pack()\n"},
               {"align", "", "#pragma pack()\n"},
               {"ms_struct", "", "#pragma ms_struct off\n"},
               {"fp", "#pragma float_control(push)\n", "#pragma float_control(pop)\n"},
               {"float_control", "#pragma float_control(push)\n", "#pragma float_control(pop)\n"},
               {"STDC", "#pragma float_control(push)\n", "#pragma float_control(pop)\n"},
               {"FP_CONTRACT", "", "#pragma OPENCL FP_CONTRACT DEFAULT\n"},
               {"fp", "", "#pragma OPENCL FP_CONTRACT DEFAULT\n"},
               {"EXTENSION", "", "SKL_ENABLE_EXTENSIONS\n"},
               {"optimize", "", "#pragma clang optimize on\n"},
               {"diagnostic", "#pragma clang diagnostic push\n", "#pragma clang diagnostic pop\n"}};

static bool has_pragma(const token_list *tokens, const char *word)
{
    for (size_t at = 0; at < tokens->count; at++)
        if (tokens->items[at].is_pragma && mentions_word(tokens->items[at].start, word))
            return true;
    return false;
}

/* Writes the directives for each name that is used after an #undef of it. */
static void for_each_undefined(const token_list *tokens, bool is_opening, text *to)
{
    for (size_t at = 0; at < tokens->count; at++) {
        const token *name = &tokens->items[at];
        if (name->was_undefined)
            text_format(to, "#pragma %s_macro(\"%.*s\")\n", is_opening ? "push" : "pop",
                        SPELLING(name));
    }
}

void emit_opening(const token_list *tokens, text *to)
{
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        text_add(to, has_pragma(tokens, lasting[i].word) ? lasting[i].opening : "");
    for_each_undefined(tokens, true, to);
}

void emit_closing(const token_list *tokens, text *to)
{
    for_each_undefined(tokens, false, to);
    /* A push that was left open would give the next source's pop something to find. To pop too
     * often does no harm. `#pragma options align` pushes too. */
    for (size_t at = 0; at < tokens->count; at++) {
        const token *here = &tokens->items[at];
        if (here->is_pragma &&
            (token_starts_with(here, "pack") ? mentions_word(here->start, "push")
                                             : mentions_word(here->start, "align")))
            text_add(to, "#pragma pack(pop)\n");
    }
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        text_add(to, has_pragma(tokens, lasting[i].word) ? lasting[i].closing : "");
}

typedef struct {
    text *to;
    const char *file; /* NULL if the compiler's idea of the place is off */
    unsigned line;
    size_t line_start;
} cursor;

static void end_line(cursor *at)
{
    text_add(at->to, "\n");
    at->line++;
    at->line_start = at->to->length;
}

static void move_to(cursor *at, const token *next)
{
    bool is_behind = next->line < at->line;
    if (!at->file || strcmp(at->file, next->file) != 0 ||
        (is_behind ? !next->from_macro : next->line - at->line > LONGEST_GAP)) {
        text_format(at->to, "\n#line %u \"%s\"", next->line, next->file);
        end_line(at);
        at->file = next->file;
        at->line = next->line;
    }
    while (at->line < next->line)
        end_line(at);
    size_t used = at->to->length - at->line_start;
    if (used + 1 < next->column && next->column <= LAST_KEPT_COLUMN)
        text_format(at->to, "%*s", (int)(next->column - 1 - used), "");
}

void emit_tokens(const token_list *tokens, const token_edit *edits, const char *suffix, text *to)
{
    cursor at = {.to = to};
    const char *previous_end = NULL;
    for (size_t index = 0; index < tokens->count; index++) {
        const token *here = &tokens->items[index];
        token_edit edit = edits ? edits[here->position] : (token_edit){0};
        if (here->was_undefined)
            text_format(to, "\n#undef %.*s", SPELLING(here));
        if (here->is_pragma || here->was_undefined)
            at.file = NULL;
        /* Tokens that touched in the source cannot merge by touching here. */
        text_add(to, here->start != previous_end || edit.before || edit.instead ? " " : "");
        move_to(&at, here);
        text_format(to, "%s%s", here->is_pragma ? "#pragma " : "", edit.before ? edit.before : "");
        if (edit.instead)
            text_add(to, edit.instead);
        else
            text_format(to, "%.*s%s", SPELLING(here), edit.is_renamed ? suffix : "");
        text_add(to, edit.after ? edit.after : "");
        previous_end = edit.instead ? NULL : here->start + here->length;
        /* A quote that is left open runs to the line's end. */
        bool is_open = strchr("\"'", *here->start) &&
                       (here->length == 1 || here->start[here->length - 1] != *here->start);
        at.file = here->is_pragma || is_open ? NULL : at.file;
    }
    text_add(to, "\n");
}
