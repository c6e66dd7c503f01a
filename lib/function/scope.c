/* A name that the source declares at file scope gets a suffix wherever it stands. That takes in the
 * parameters, variables and labels that share its spelling, and is right for the same reason that
 * renaming all of them in an editor would be. The exceptions are the places where the spelling
 * means something that is not the source's:
 *
 *   - members, which may be a vector's components or belong to a registered type;
 *   - the names of attributes;
 *   - uses before the declaration, which mean a built-in function or a registered type;
 *   - a function's calls of its own name. OpenCL C has no recursion, so they mean a built-in one.
 */
#include "function/scope.h"

#include <stdlib.h>

#include "function/built_ins.h"
#include "function/overloads.h"

typedef struct {
    scope *of;
    const token_list *tokens, *code;
    bool *keeps_name, *is_tag; /* for each token */
    bool *hides;    /* for each name's first declaration: calls before it are not its own */
    bool *is_early; /* likewise: a block declares the variable `extern` before the file does */
} renaming;

static token_edit *edit_of(const renaming *state, size_t code_index)
{
    return &state->of->edits[state->code->items[code_index].position];
}

static void keep_declared_members(renaming *state, size_t body)
{
    const token_list *code = state->code;
    for (size_t at = body + 1; at < code->count && !token_is(&code->items[at], "}");) {
        declaration member = declaration_first(code, at);
        for (;; member = declaration_next(code, &member)) {
            if (member.name)
                state->keeps_name[member.name->position] = true;
            if (!token_is(token_at(code, member.end), ","))
                break;
        }
        at = tokens_find(code, member.end, code->count, "; }");
        at += token_is(token_at(code, at), ";");
    }
}

static void keep(renaming *state, size_t position)
{
    if (position < state->tokens->count)
        state->keeps_name[position] = true;
}

static void find_exceptions(renaming *state)
{
    const token_list *tokens = state->tokens, *code = state->code;
    for (size_t at = 0; at < code->count; at++) {
        if (!token_in(&code->items[at], "struct union enum") || at + 1 == code->count)
            continue;
        state->is_tag[code->items[at + 1].position] = true;
        if (tag_body(code, at) && !token_is(&code->items[at], "enum"))
            keep_declared_members(state, tag_body(code, at));
    }
    for (size_t at = 0; at < tokens->count; at++) {
        const token *here = &tokens->items[at];
        state->is_tag[at] |= token_in(token_at(tokens, at - 1), "struct union enum");
        /* The second is the name of an operand of inline assembly. */
        if (token_in(here, ". ->") ||
            (token_is(here, "[") && *token_at(tokens, at + 3)->start == '"'))
            keep(state, at + 1);
        if (token_is(here, "__builtin_offsetof"))
            keep(state, tokens_find(tokens, at + 2, tokens->count, ", )") + 1);
        if (token_in(here, "__attribute__ __attribute"))
            for (size_t next = at + 2; token_in(token_at(tokens, next), "( ,");
                 next = tokens_find(tokens, next + 1, tokens->count, ", )"))
                keep(state, next + 1);
    }
}

static void find_early_declarations(renaming *state)
{
    const translation_unit *unit = state->of->unit;
    const token_list *code = state->code;
    for (size_t at = 0; at < code->count; at++) {
        if (!token_is(&code->items[at], "extern"))
            continue;
        size_t start = at;
        while (token_at(code, start - 1)->is_word)
            start--;
        for (declaration next = declaration_first(code, start); next.name;
             next = declaration_next(code, &next)) {
            const declaration *const *run;
            if (unit_lookup(unit, next.name, false, &run) > 0 && next.at < run[0]->at)
                state->is_early[run[0] - unit->names] = true;
            if (!token_is(token_at(code, next.end), ","))
                break;
        }
    }
}

/* The only definition among a name's declarations, or NULL. Counts them all. */
static const declaration *sole_definition(const declaration *const *run, size_t count,
                                          size_t *definitions)
{
    const declaration *found = NULL;
    *definitions = 0;
    for (size_t i = 0; i < count; i++)
        if (run[i]->body) {
            found = run[i];
            ++*definitions;
        }
    return *definitions == 1 ? found : NULL;
}

static bool is_within(const renaming *state, const declaration *function, size_t position)
{
    return function && position > state->code->items[function->body].position &&
           position <= state->code->items[function->end - 1].position;
}

static bool is_renamed(const renaming *state, const token *word, size_t position, bool is_called)
{
    const translation_unit *unit = state->of->unit;
    const declaration *const *run;
    size_t count = unit_lookup(unit, word, state->is_tag[position], &run), definitions;
    if (count == 0 || state->is_tag[position])
        return count > 0;
    bool is_declared = position >= run[0]->name->position || state->is_early[run[0] - unit->names];
    if (run[0]->kind != A_FUNCTION)
        return is_declared;
    const declaration *sole = sole_definition(run, count, &definitions);
    if (definitions == 0 && (built_in_exists(word) || token_starts_with(word, "__")))
        return false;
    if (is_called && is_within(state, sole, position))
        return false;
    return is_declared || (is_called && !state->hides[run[0] - unit->names]);
}

/* The arguments of a loop's pragma may use the source's constants, but its options are not those.
 */
static skl_status rename_in_pragma(const renaming *state, const token *pragma)
{
    token_list words;
    skl_status status = tokens_read(state->of->memory, pragma->start, pragma->file, &words);
    text spelt = {0};
    size_t argument_end = 0;
    for (size_t at = 0; at < words.count; at++) {
        const token *here = &words.items[at];
        bool renames = at < argument_end && !token_in(here - 1, ". ->") &&
                       is_renamed(state, here, pragma->position, false);
        text_format(&spelt, "%.*s%s ", SPELLING(here), renames ? state->of->suffix : "");
        if (token_in(here, "unroll_count interleave_count vectorize_width"))
            argument_end = tokens_skip_brackets(&words, at + 1);
        else if (token_starts_with(here, "unroll") && at == token_is(words.items, "GCC"))
            argument_end = words.count;
    }
    free(words.items);
    if (status == SKL_OK)
        status =
            pool_keep_text(state->of->memory, &spelt, &state->of->edits[pragma->position].instead);
    text_free(&spelt);
    return status;
}

/* Whether a name is called anywhere but in its sole definition. */
static bool is_called(const renaming *state, const declaration *const *run, size_t count)
{
    size_t definitions, uses = 0;
    const declaration *sole = sole_definition(run, count, &definitions);
    for (size_t at = 0; definitions > 0 && at < state->tokens->count; at++)
        uses += token_same(&state->tokens->items[at], run[0]->name) && !state->keeps_name[at] &&
                token_in(token_at(state->tokens, at + 1), "( )") && !is_within(state, sole, at);
    return uses > count;
}

/* Adds attributes to a function's head. A plain `inline` gets `static`, since C99 gives it no code
 * unless a call is inlined or a prototype stands elsewhere. */
static skl_status edit_head(const renaming *state, const declaration *function, overloading how,
                            bool has_prototype)
{
    const translation_unit *unit = state->of->unit;
    size_t start = function->start;
    text before = {0};
    text_add(&before, how == HIDES_BUILT_INS ? "" : "__attribute__((overloadable)) ");
    text_add(&before, how == JOINS_UNMARKED ? "SKL_WINS_TIES " : "");
    if (function->body && !head_is_kernel(unit, function)) {
        if (state->of->inline_all &&
            !unit_has_attribute(unit, start, function->body, "noinline __noinline__"))
            text_add(&before, "__attribute__((always_inline)) ");
        if (!has_prototype && !tokens_contain(state->code, start, function->at, "static extern") &&
            tokens_contain(state->code, start, function->at, "inline __inline __inline__"))
            text_add(&before, "static ");
    }
    return pool_keep_text(state->of->memory, &before, &edit_of(state, start)->before);
}

/* __func__ would show the suffix. */
static skl_status name_function_within(const renaming *state, const declaration *function)
{
    for (size_t at = function->body; function->body && at < function->end; at++)
        if (token_in(&state->code->items[at], "__func__ __FUNCTION__")) {
            text name = {0};
            text_format(&name, "(\"%.*s\")", SPELLING(function->name));
            RETURN_IF_ERROR(pool_keep_text(state->of->memory, &name, &edit_of(state, at)->instead));
        }
    return SKL_OK;
}

static skl_status edit_function(renaming *state, const declaration *const *run, size_t count)
{
    scope *of = state->of;
    overloading how = HIDES_BUILT_INS;
    bool is_built_in = built_in_exists(run[0]->name), has_prototype = false;
    if (is_built_in && is_called(state, run, count))
        RETURN_IF_ERROR(overloads_join(of->unit, run, count, of->suffix, &how, &of->preface));
    state->hides[run[0] - of->unit->names] = is_built_in && how == HIDES_BUILT_INS;
    for (size_t i = 0; i < count; i++) {
        RETURN_IF_ERROR(edit_head(state, run[i], how, has_prototype));
        RETURN_IF_ERROR(name_function_within(state, run[i]));
        has_prototype |= !run[i]->body;
    }
    return SKL_OK;
}

skl_status scope_isolate(scope *of)
{
    const translation_unit *unit = of->unit;
    size_t count = unit->tokens.count;
    of->edits = pool_allocate(of->memory, count * sizeof *of->edits);
    bool *flags = pool_allocate(of->memory, 2 * (count + unit->name_count) * sizeof *flags);
    if (!of->edits || !flags)
        return SKL_ERR_MEMORY;
    renaming state = {.of = of,
                      .tokens = &unit->tokens,
                      .code = &unit->code,
                      .keeps_name = flags,
                      .is_tag = flags + count,
                      .hides = flags + 2 * count,
                      .is_early = flags + 2 * count + unit->name_count};
    find_exceptions(&state);
    find_early_declarations(&state);

    for (const declaration *const *run = unit->sorted; *run;) {
        size_t length = unit_lookup(unit, (*run)->name, (*run)->kind == A_TAG, &run);
        if ((*run)->kind == A_FUNCTION)
            RETURN_IF_ERROR(edit_function(&state, run, length));
        run += length;
    }
    for (size_t at = 0; at < count; at++) {
        const token *here = &unit->tokens.items[at];
        if (here->is_pragma)
            RETURN_IF_ERROR(rename_in_pragma(&state, here));
        of->edits[at].is_renamed =
            !state.keeps_name[at] &&
            is_renamed(&state, here, at, token_is(token_at(&unit->tokens, at + 1), "("));
    }
    return text_status(&of->preface);
}
