/* The preprocessor is a chain of three stages, each of which pulls tokens from the one before
 * it:
 *
 *     read_token      runs directives, follows #include, and skips inactive branches
 *     the expander    expands macros (expand.c)
 *     copy_stream     runs _Pragma, and appends to the output
 *
 * A directive is thus run only when the expander asks for the token after it, so each macro has
 * the definition that is in force where it is used. The state is a stack of open files, each
 * with a stack of its open conditionals. A conditional must end in the file where it began. */
#include "function/preprocess.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "function/condition.h"
#include "function/expand.h"

enum { MAX_INCLUDE_DEPTH = 200, MAX_FILES_OPENED = 1 << 14 };

/* An #if whose #endif has not come yet. */
typedef struct conditional {
    const token *directive;
    bool is_active;  /* the tokens of the current branch are passed on */
    bool skips_rest; /* a branch has been taken, or the whole #if is in an inactive branch */
    bool had_else;
    struct conditional *outer;
} conditional;

typedef struct open_file {
    header source; /* has no path for the outermost text, which is no file */
    token_list tokens;
    size_t at;              /* the next token to read */
    conditional *innermost; /* NULL outside any #if */
    int depth;              /* the number of its includers */
    struct open_file *includer;
    bool is_read_once;                   /* it has had #pragma once */
    struct open_file *earlier_read_once; /* the next in the list of such files */
} open_file;

/* Makes a file the one being read. Its tokens are copied into the pool, since the macros that it
 * defines refer to them after it has ended. */
static skl_status enter_file(preprocessor *state, header source, token_list *tokens)
{
    open_file *file = pool_allocate(&state->memory, sizeof *file);
    token *kept = file ? pool_allocate(&state->memory, tokens->count * sizeof *kept) : NULL;
    if (!kept)
        return SKL_ERR_MEMORY;
    for (size_t i = 0; i < tokens->count; i++)
        kept[i] = tokens->items[i];
    *file = (open_file){.source = source,
                        .tokens = {kept, tokens->count, 0},
                        .depth = state->file ? state->file->depth + 1 : 0,
                        .includer = state->file};
    state->file = file;
    return condition_prefetch_names(state->macros.predefined, &file->tokens);
}

/* Compares files, not paths, since several paths may lead to one file. */
static bool had_pragma_once(const preprocessor *state, const header *file)
{
    for (const open_file *once = state->read_once; once; once = once->earlier_read_once)
        if (once->source.status.st_dev == file->status.st_dev &&
            once->source.status.st_ino == file->status.st_ino)
            return true;
    return false;
}

static skl_status include(preprocessor *state, const token *directive, const token_list *name)
{
    header found;
    RETURN_IF_ERROR(header_find(&state->memory, state->folders, state->file->source.path, directive,
                                name, &found));
    if (!found.path) {
        text spelt = {0};
        tokens_spell(name, &spelt);
        token_error(directive, "file %s not found; name its folder with -I in build_options",
                    text_string(&spelt));
        text_free(&spelt);
        return SKL_ERR_BUILD;
    }
    if (had_pragma_once(state, &found))
        return SKL_OK;
    if (state->file->depth == MAX_INCLUDE_DEPTH || ++state->files_opened > MAX_FILES_OPENED)
        return token_error(directive, "#include nests too deeply, or is used too often");
    token_list tokens;
    skl_status status = header_read(&state->memory, &found, directive, &tokens);
    if (status == SKL_OK)
        status = enter_file(state, found, &tokens);
    free(tokens.items);
    return status;
}

/* #line renumbers the rest of the file. `last` is the directive's last token. */
static skl_status renumber(preprocessor *state, const token *last, const token_list *line)
{
    const token *number = token_at(line, 0), *quoted = token_at(line, 1);
    if (number->length == 0 || strspn(number->start, "0123456789") != number->length)
        return token_error(last, "#line needs a number");
    const char *name = last->file;
    if (*quoted->start == '"' && quoted->length >= 2) {
        text unquoted = {0};
        text_append(&unquoted, quoted->start + 1, quoted->length - 2);
        RETURN_IF_ERROR(pool_keep_text(&state->memory, &unquoted, &name));
    }
    /* The line after the directive gets the number. A shift backwards wraps round, correctly. */
    uint64_t shift = strtoull(number->start, NULL, 10) - last->line - 1;
    open_file *file = state->file;
    for (size_t at = file->at; at < file->tokens.count; at++) {
        file->tokens.items[at].line = (unsigned)(file->tokens.items[at].line + shift);
        file->tokens.items[at].file = name;
    }
    return SKL_OK;
}

/* Turns a pragma that is meant for the compiler into one token. The words that say which pragma
 * it is are not macros, but its arguments may be. */
static skl_status make_pragma_token(preprocessor *state, const token *origin,
                                    const token_list *line, token *made)
{
    size_t name_words = 1;
    if (token_in(line->items, "OPENCL STDC"))
        name_words = line->count;
    else if (token_in(line->items, "clang GCC"))
        name_words = 2;
    token_list name = tokens_slice(line, 0, name_words);
    token_list rest = tokens_slice(line, name_words, line->count);
    token_list arguments = {0};
    text spelt = {0};
    skl_status status = expand_all(&state->macros, &rest, &arguments);
    tokens_spell(&name, &spelt);
    for (size_t i = 0; i < arguments.count; i++)
        text_format(&spelt, " %.*s", SPELLING(&arguments.items[i]));
    free(arguments.items);
    *made = (token){.length = spelt.length,
                    .file = origin->file,
                    .line = origin->line,
                    .column = 1,
                    .is_pragma = true};
    if (status == SKL_OK)
        status = pool_keep_text(&state->memory, &spelt, &made->start);
    text_free(&spelt);
    return status;
}

/* Runs or ignores a pragma that is meant for the preprocessor. Any other becomes one token, in
 * `kept`. */
static skl_status read_pragma(preprocessor *state, const token *origin, const token_list *line,
                              token *kept)
{
    const token *first = token_at(line, 0), *quoted = token_at(line, 2);
    open_file *file = state->file;
    if (token_is(first, "once") && file->source.path && !file->is_read_once) {
        file->is_read_once = true;
        file->earlier_read_once = state->read_once;
        state->read_once = file;
    }
    if (token_in(first, "push_macro pop_macro") && quoted->length > 2) {
        token name = {.start = quoted->start + 1, .length = quoted->length - 2, .is_word = true};
        return token_is(first, "push_macro") ? macro_push(&state->macros, &name)
                                             : macro_pop(&state->macros, &name);
    }
    if (line->count == 0 || token_is(first, "once") ||
        token_in(token_at(line, 1), "poison system_header"))
        return SKL_OK;
    return make_pragma_token(state, origin, line, kept);
}

/* Runs #if, #elif, #else, #endif and their like. They are followed in inactive branches too, so
 * that each #endif finds its #if, but their conditions are not evaluated there. */
static skl_status run_conditional(preprocessor *state, const token *directive,
                                  const token_list *line)
{
    open_file *file = state->file;
    conditional *open = file->innermost;
    if (token_starts_with(directive, "if")) {
        conditional *inner = pool_allocate(&state->memory, sizeof *inner);
        if (!inner)
            return SKL_ERR_MEMORY;
        *inner = (conditional){directive, .skips_rest = open && !open->is_active, .outer = open};
        open = file->innermost = inner;
    } else if (open && token_is(directive, "endif")) {
        file->innermost = open->outer;
        return SKL_OK;
    } else if (!open || open->had_else) {
        return token_error(directive, open ? "#%.*s after #else" : "#%.*s without #if",
                           SPELLING(directive));
    }
    /* A new branch begins. */
    open->had_else = token_is(directive, "else");
    open->is_active = !open->skips_rest;
    if (open->is_active && !open->had_else)
        RETURN_IF_ERROR(condition_evaluate(&state->macros, state->folders, file->source.path,
                                           directive, line, &open->is_active));
    assert(!open->is_active || !open->outer || open->outer->is_active);
    if (open->is_active)
        open->skips_rest = true;
    return SKL_OK;
}

static skl_status report_error(const token *directive, const token_list *line)
{
    text message = {0};
    tokens_spell(line, &message);
    skl_status status = token_error(directive, "#error %s", text_string(&message));
    text_free(&message);
    return status;
}

/* `words` is the whole line after the #. A #pragma for the compiler leaves its token in
 * `pragma`. */
static skl_status run_directive(preprocessor *state, const token_list *words, token *pragma)
{
    const token *directive = token_at(words, 0);
    token_list line = tokens_slice(words, 1, words->count);
    if (token_in(directive, "if ifdef ifndef elif elifdef elifndef else endif"))
        return run_conditional(state, directive, &line);
    const conditional *open = state->file->innermost;
    if ((open && !open->is_active) || words->count == 0 || token_in(directive, "warning ident"))
        return SKL_OK;
    if (token_is(directive, "define"))
        return macro_define(&state->macros, directive, &line);
    if (token_is(directive, "undef"))
        return token_at(&line, 0)->is_word ? macro_undefine(&state->macros, line.items)
                                           : token_error(directive, "#undef needs a name");
    if (token_is(directive, "pragma"))
        return read_pragma(state, directive, &line, pragma);
    if (token_is(directive, "error"))
        return report_error(directive, &line);
    const token *last = &words->items[words->count - 1];
    if (!directive->is_word) /* a line marker, such as `# 12 "file"` */
        return renumber(state, last, words);
    if (!token_in(directive, "include include_next line"))
        return token_error(directive, "unknown directive #%.*s", SPELLING(directive));
    if (token_is(token_at(&line, 0), "<")) /* the words in <...> are not macros */
        return include(state, directive, &line);

    token_list expanded = {0};
    skl_status status = expand_all(&state->macros, &line, &expanded);
    if (status == SKL_OK)
        status = token_is(directive, "line") ? renumber(state, last, &expanded)
                                             : include(state, directive, &expanded);
    free(expanded.items);
    return status;
}

/* The expander's input: runs directives up to the next token of an active branch. Leaves `next`
 * empty at the end of the outermost text. */
static skl_status read_token(void *input, token *next)
{
    preprocessor *state = input;
    assert(!next->start);
    while (!next->start) {
        open_file *file = state->file;
        const token_list *tokens = &file->tokens;
        if (file->at == tokens->count) {
            if (file->innermost)
                return token_error(file->innermost->directive, "#if without #endif");
            if (!file->includer)
                return SKL_OK;
            state->file = file->includer;
            continue;
        }
        size_t start = file->at++;
        if (tokens->items[start].starts_line && token_is(&tokens->items[start], "#")) {
            while (file->at < tokens->count && !tokens->items[file->at].starts_line)
                file->at++;
            token_list words = tokens_slice(tokens, start + 1, file->at);
            RETURN_IF_ERROR(run_directive(state, &words, next));
        } else if (!file->innermost || file->innermost->is_active) {
            *next = tokens->items[start];
        }
    }
    return SKL_OK;
}

static bool parenthesis_is_next(void *input)
{
    const open_file *file = ((const preprocessor *)input)->file;
    return token_is(token_at(&file->tokens, file->at), "(");
}

/* Reads the rest of _Pragma("..."), and treats the string as the line of a #pragma. `word`
 * becomes the pragma's token, or is emptied if the pragma was meant for the preprocessor. */
static skl_status read_pragma_operator(preprocessor *state, expander *stream, token *word)
{
    token origin = *word, open, string, close;
    RETURN_IF_ERROR(expander_next(stream, &open));
    RETURN_IF_ERROR(expander_next(stream, &string));
    RETURN_IF_ERROR(expander_next(stream, &close));
    if (!token_is(&open, "(") || !token_is(&close, ")") || string.length < 2 ||
        *string.start != '"')
        return token_error(&origin, "_Pragma takes a string in brackets");
    text unquoted = {0};
    for (const char *at = string.start + 1; at < string.start + string.length - 1; at++) {
        if (*at == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        text_append(&unquoted, at, 1);
    }
    token_list line = {0};
    *word = (token){0};
    skl_status status = text_status(&unquoted);
    if (status == SKL_OK)
        status = tokens_read(&state->memory, text_string(&unquoted), origin.file, &line);
    if (status == SKL_OK)
        status = read_pragma(state, &origin, &line, word);
    free(line.items);
    text_free(&unquoted);
    return status;
}

static skl_status copy_stream(preprocessor *state, expander *stream, token_list *to)
{
    for (;;) {
        token next;
        RETURN_IF_ERROR(expander_next(stream, &next));
        if (!next.start)
            return SKL_OK;
        if (token_is(&next, "_Pragma"))
            RETURN_IF_ERROR(read_pragma_operator(state, stream, &next));
        else if (token_in(&next, "# ##")) /* the compiler might take it for a directive */
            return token_error(&next, "stray %.*s", SPELLING(&next));
        const macro *named = macro_find(&state->macros, &next);
        next.was_undefined = named && named->state == MACRO_UNDEFINED;
        next.position = to->count;
        if (next.start)
            RETURN_IF_ERROR(tokens_append(to, next));
    }
}

void preprocessor_start(preprocessor *state, predefined_macros *predefined,
                        const folder_list *folders)
{
    *state = (preprocessor){.macros = {.memory = &state->memory, .predefined = predefined},
                            .folders = folders};
}

skl_status preprocess(preprocessor *state, const char *source, const char *name, token_list *to)
{
    expander stream = {.macros = &state->macros,
                       .read = read_token,
                       .parenthesis_is_next = parenthesis_is_next,
                       .input = state};
    token_list tokens;
    state->file = NULL;
    state->macros.output = to;
    skl_status status = tokens_read(&state->memory, source, name, &tokens);
    if (status == SKL_OK)
        status = enter_file(state, (header){0}, &tokens);
    if (status == SKL_OK)
        status = copy_stream(state, &stream, to);
    state->macros.output = NULL;
    expander_free(&stream);
    free(tokens.items);
    return status;
}

void preprocessor_free(preprocessor *state)
{
    pool_free(&state->memory);
}
