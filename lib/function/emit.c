#include "function/emit.h"

#include <string.h>

#include "base/numbers.h"

/* A longer gap between two tokens gets a #line in place of blank lines. A token further to the
 * right is not padded to its column. */
enum { MAX_BLANK_LINES = 16, MAX_KEPT_COLUMN = 200 };

/* Pragmas whose effect lasts to the end of a program. If a pragma of the source has `word`, then
 * `opening` is written before the source and `closing` after it. */
static const struct {
    const char *word, *opening, *closing;
} lasting_pragmas[] = {
    {"pack", "", "#pragma pack()\n"},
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

/* emit_tokens writes an #undef before each name that the source uses after its own #undef, in
 * case the compiler has such a macro. This saves or restores those macros of the compiler's. */
static void save_or_restore_macros(const token_list *tokens, bool is_opening, text *to)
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
    for (size_t i = 0; i < COUNT_OF(lasting_pragmas); i++)
        text_add(to, has_pragma(tokens, lasting_pragmas[i].word) ? lasting_pragmas[i].opening : "");
    save_or_restore_macros(tokens, true, to);
}

void emit_closing(const token_list *tokens, text *to)
{
    save_or_restore_macros(tokens, false, to);
    /* Pop once for each push of the packing, since one that was left open would change what a pop
     * in the next source does. Popping too often does no harm. Note that `#pragma options align`
     * also pushes. */
    for (size_t at = 0; at < tokens->count; at++) {
        const token *here = &tokens->items[at];
        if (here->is_pragma &&
            (token_starts_with(here, "pack") ? mentions_word(here->start, "push")
                                             : mentions_word(here->start, "align")))
            text_add(to, "#pragma pack(pop)\n");
    }
    for (size_t i = 0; i < COUNT_OF(lasting_pragmas); i++)
        text_add(to, has_pragma(tokens, lasting_pragmas[i].word) ? lasting_pragmas[i].closing : "");
}

/* The file and line that the compiler will believe it is in, at the end of the output so far. */
typedef struct {
    text *to;
    const char *file; /* NULL if the next token needs a #line */
    unsigned line;
    size_t line_start; /* the offset in `to` of the current line */
} cursor;

static void end_line(cursor *at)
{
    text_add(at->to, "\n");
    at->line++;
    at->line_start = at->to->length;
}

/* Writes the #line, line breaks and spaces that bring the output to a token's location. */
static void move_to(cursor *at, const token *next)
{
    /* The tokens of an invocation that spans several lines jump back and forth between those. That
     * is not worth a #line each time. */
    bool must_jump =
        next->line < at->line ? !next->from_macro : next->line - at->line > MAX_BLANK_LINES;
    if (!at->file || strcmp(at->file, next->file) != 0 || must_jump) {
        text_format(at->to, "\n#line %u \"%s\"", next->line, next->file);
        end_line(at);
        at->file = next->file;
        at->line = next->line;
    }
    while (at->line < next->line)
        end_line(at);
    size_t used = at->to->length - at->line_start;
    if (used + 1 < next->column && next->column <= MAX_KEPT_COLUMN)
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
        /* A space keeps two tokens from merging into one. It is not needed between two that were
         * adjacent in the source. */
        text_add(to, here->start != previous_end || edit.before || edit.instead ? " " : "");
        move_to(&at, here);
        text_format(to, "%s%s", here->is_pragma ? "#pragma " : "", edit.before ? edit.before : "");
        if (edit.instead)
            text_add(to, edit.instead);
        else
            text_format(to, "%.*s%s", SPELLING(here), edit.is_renamed ? suffix : "");
        text_add(to, edit.after ? edit.after : "");
        previous_end = edit.instead ? NULL : here->start + here->length;
        /* A pragma runs to the end of its line, and so does a quote that is left open. */
        bool is_open = strchr("\"'", *here->start) &&
                       (here->length == 1 || here->start[here->length - 1] != *here->start);
        if (here->is_pragma || is_open)
            at.file = NULL;
    }
    text_add(to, "\n");
}
