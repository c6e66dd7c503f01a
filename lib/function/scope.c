/* Each name that the source declares at file scope gets a suffix, wherever that word stands.
 * This also renames parameters, local variables and labels that have the same spelling. That
 * does no harm: if all occurrences of a word are replaced by one fresh word, each still refers
 * to the same declaration. So we need not follow block scopes at all.
 *
 * A word keeps its spelling only where it may refer to something outside the source:
 *
 *   - as a member, which may be a vector's component or belong to a registered type;
 *   - as the name of an attribute, or of an operand of inline assembly;
 *   - before its declaration, where it means a built-in function or a registered type;
 *   - in a function's call of its own name. OpenCL C has no recursion, so that means a built-in
 *     one;
 *   - if it is only a prototype of a built-in function.
 *
 * scope_isolate works in three passes. The first notes facts about tokens and names. The second
 * edits the head of each function, and decides how it relates to any built-in one of its name.
 * The third decides for each token, from those facts alone, whether it is renamed. */
#include "function/scope.h"

#include <assert.h>
#include <stdlib.h>

#include "function/built_ins.h"
#include "function/overloads.h"

typedef struct {
    bool keeps_name; /* it names a member, an attribute or an operand */
    bool is_tag;     /* it follows struct, union or enum */
} token_facts;

typedef struct {
    bool hides_built_in;    /* calls before the declaration mean the built-in function */
    bool is_declared_early; /* a block declares it `extern` before the file does */
} name_facts;

typedef struct {
    scope *of;
    const token_list *tokens, *code; /* the unit's */
    token_facts *by_position;        /* for each of `tokens` */
    name_facts *by_declaration;      /* for each of the unit's `names`; see facts_of_name */
} renamer;

static token_edit *edit_of(const renamer *state, size_t code_index)
{
    assert(code_index < state->code->count);
    return &state->of->edits[state->code->items[code_index].position];
}

/* A name's facts are kept with its first declaration. */
static name_facts *facts_of_name(const renamer *state, declaration_list declarations)
{
    assert(declarations.count > 0);
    return &state->by_declaration[declarations.items[0] - state->of->unit->names];
}

/* ---- The first pass: facts ---- */

/* Accepts a position past the end, as unfinished source can give. */
static void keep_name(renamer *state, size_t position)
{
    if (position < state->tokens->count)
        state->by_position[position].keeps_name = true;
}

/* The members that are declared in the struct or union that opens at `brace`. */
static void keep_declared_members(renamer *state, size_t brace)
{
    const token_list *code = state->code;
    for (size_t at = brace + 1; at < code->count && !token_is(&code->items[at], "}");) {
        declaration member = declaration_first(code, at);
        for (;; member = declaration_next(code, &member)) {
            if (member.name)
                keep_name(state, member.name->position);
            if (!declaration_has_next(code, &member))
                break;
        }
        at = tokens_find(code, member.end, code->count, "; }");
        if (token_is(token_at(code, at), ";"))
            at++;
    }
}

/* This reads the code, where no attribute stands between a keyword and its tag. */
static void note_tags_and_members(renamer *state)
{
    const token_list *code = state->code;
    for (size_t at = 0; at + 1 < code->count; at++) {
        if (!token_in(&code->items[at], "struct union enum"))
            continue;
        state->by_position[code->items[at + 1].position].is_tag = true;
        size_t brace = tag_brace(code, at);
        if (brace && !token_is(&code->items[at], "enum"))
            keep_declared_members(state, brace);
    }
}

/* In __attribute__((a, b(x))), each name follows the inner parenthesis or a comma. */
static void keep_attribute_names(renamer *state, size_t keyword)
{
    const token_list *tokens = state->tokens;
    for (size_t at = keyword + 2; token_in(token_at(tokens, at), "( ,");
         at = tokens_find(tokens, at + 1, tokens->count, ", )"))
        keep_name(state, at + 1);
}

/* This reads all tokens, since attributes, assembly and static assertions use names too. */
static void note_uses(renamer *state)
{
    const token_list *tokens = state->tokens;
    for (size_t at = 0; at < tokens->count; at++) {
        const token *here = &tokens->items[at];
        if (token_in(token_at(tokens, at - 1), "struct union enum"))
            state->by_position[at].is_tag = true;
        /* As in `[name] "=r"(x)`. */
        bool opens_operand_name = token_is(here, "[") && *token_at(tokens, at + 3)->start == '"';
        if (token_in(here, ". ->") || opens_operand_name)
            keep_name(state, at + 1);
        if (token_is(here, "__builtin_offsetof")) /* its second argument is a member */
            keep_name(state, tokens_find(tokens, at + 2, tokens->count, ", )") + 1);
        if (token_in(here, "__attribute__ __attribute"))
            keep_attribute_names(state, at);
    }
}

/* A block may declare a name `extern` and use it, before the file declares it. Those uses are
 * the source's own, although they come first. */
static void note_early_declarations(renamer *state)
{
    const token_list *code = state->code;
    for (size_t at = 0; at < code->count; at++) {
        if (!token_is(&code->items[at], "extern"))
            continue;
        size_t start = at;
        while (token_at(code, start - 1)->is_word)
            start--;
        for (declaration next = declaration_first(code, start); next.name;
             next = declaration_next(code, &next)) {
            declaration_list found = unit_lookup(state->of->unit, next.name, false);
            if (found.count > 0 && next.name_index < found.items[0]->name_index)
                facts_of_name(state, found)->is_declared_early = true;
            if (!declaration_has_next(code, &next))
                break;
        }
    }
}

/* ---- The second pass: functions ---- */

static size_t count_definitions(declaration_list declarations)
{
    size_t count = 0;
    for (size_t i = 0; i < declarations.count; i++)
        if (declarations.items[i]->body)
            count++;
    return count;
}

/* Whether a position is in the body of a name's only definition. With several definitions, one
 * overload may well call another. */
static bool is_in_sole_definition(const renamer *state, declaration_list declarations,
                                  size_t position)
{
    for (size_t i = 0; i < declarations.count; i++) {
        const declaration *function = declarations.items[i];
        if (function->body && position > state->code->items[function->body].position &&
            position <= state->code->items[function->end - 1].position)
            return count_definitions(declarations) == 1;
    }
    return false;
}

/* Whether the source may call the functions that it defines under a name. A mention is the name
 * before a parenthesis, as in f(x) or (f)(x). Each declaration is one, and any more are calls. */
static bool has_callers(const renamer *state, declaration_list functions)
{
    if (count_definitions(functions) == 0)
        return false;
    size_t mentions = 0;
    for (size_t at = 0; at < state->tokens->count; at++)
        if (token_same(&state->tokens->items[at], functions.items[0]->name) &&
            !state->by_position[at].keeps_name &&
            token_in(token_at(state->tokens, at + 1), "( )") &&
            !is_in_sole_definition(state, functions, at))
            mentions++;
    return mentions > functions.count;
}

/* Adds attributes to a function's head. A plain `inline` also gets `static`, since C99 gives it
 * no code unless a call is inlined or a prototype stands elsewhere. */
static skl_status edit_head(const renamer *state, const declaration *function, overloading how,
                            bool has_prototype)
{
    const translation_unit *unit = state->of->unit;
    size_t start = function->start, name = function->name_index;
    text before = {0};
    if (how != HIDES_BUILT_INS)
        text_add(&before, "__attribute__((overloadable)) ");
    if (how == JOINS_UNMARKED)
        text_add(&before, "SKL_WINS_TIES ");
    if (function->body && !head_is_kernel(unit, function)) {
        if (state->of->inline_all &&
            !unit_contains(unit, start, function->body, "noinline __noinline__"))
            text_add(&before, "__attribute__((always_inline)) ");
        if (!has_prototype && !tokens_contain(state->code, start, name, "static extern") &&
            tokens_contain(state->code, start, name, "inline __inline __inline__"))
            text_add(&before, "static ");
    }
    return pool_keep_text(state->of->memory, &before, &edit_of(state, start)->before);
}

/* Replaces __func__ by the name that the user gave, since the compiler's would have the suffix. */
static skl_status replace_func_identifier(const renamer *state, const declaration *function)
{
    for (size_t at = function->body; at < function->end; at++)
        if (token_in(&state->code->items[at], "__func__ __FUNCTION__")) {
            text name = {0};
            text_format(&name, "(\"%.*s\")", SPELLING(function->name));
            RETURN_IF_ERROR(pool_keep_text(state->of->memory, &name, &edit_of(state, at)->instead));
        }
    return SKL_OK;
}

/* `functions` has all declarations of one name. */
static skl_status edit_functions(renamer *state, declaration_list functions)
{
    scope *of = state->of;
    overloading how = HIDES_BUILT_INS;
    bool is_built_in = built_in_exists(functions.items[0]->name);
    /* Forwarding functions are many, so a name that nothing calls goes without them. */
    if (is_built_in && has_callers(state, functions))
        RETURN_IF_ERROR(overloads_join(of->unit, functions, of->suffix, &how, &of->preface));
    facts_of_name(state, functions)->hides_built_in = is_built_in && how == HIDES_BUILT_INS;

    bool has_prototype = false;
    for (size_t i = 0; i < functions.count; i++) {
        const declaration *function = functions.items[i];
        RETURN_IF_ERROR(edit_head(state, function, how, has_prototype));
        if (function->body)
            RETURN_IF_ERROR(replace_func_identifier(state, function));
        else
            has_prototype = true;
    }
    return SKL_OK;
}

static skl_status edit_all_functions(renamer *state)
{
    const translation_unit *unit = state->of->unit;
    for (size_t i = 0; i < unit->name_count;) {
        const declaration *first = unit->sorted[i];
        declaration_list namesakes = unit_lookup(unit, first->name, first->kind == KIND_TAG);
        assert(namesakes.count > 0 && namesakes.items[0] == first);
        if (first->kind == KIND_FUNCTION)
            RETURN_IF_ERROR(edit_functions(state, namesakes));
        i += namesakes.count;
    }
    return SKL_OK;
}

/* ---- The third pass: renaming ---- */

/* Whether a word at a position refers to one of the source's own names at file scope. */
static bool is_own_name(const renamer *state, const token *word, size_t position, bool is_called)
{
    bool is_tag = state->by_position[position].is_tag;
    declaration_list found = unit_lookup(state->of->unit, word, is_tag);
    if (found.count == 0)
        return false;
    if (is_tag) /* a tag may be used before its definition */
        return true;
    const name_facts *facts = facts_of_name(state, found);
    bool is_declared = position >= found.items[0]->name->position || facts->is_declared_early;
    if (found.items[0]->kind != KIND_FUNCTION)
        return is_declared;

    /* A prototype of a function that the compiler provides. */
    if (count_definitions(found) == 0 && (built_in_exists(word) || token_starts_with(word, "__")))
        return false;
    if (is_called && is_in_sole_definition(state, found, position))
        return false;
    /* A call before the declaration is renamed too, unless it means a built-in function that is
     * about to be hidden. If the function joins built-in ones, the preface has declared the new
     * name. */
    return is_declared || (is_called && !facts->hides_built_in);
}

/* The arguments of a loop's pragma may use the source's constants, as in `#pragma unroll N` or
 * `#pragma clang loop unroll_count(N)`. Those are renamed; the pragma's own words are not. */
static skl_status rename_in_pragma(const renamer *state, const token *pragma)
{
    token_list words;
    skl_status status = tokens_read(state->of->memory, pragma->start, pragma->file, &words);
    size_t first_word = token_is(token_at(&words, 0), "GCC") ? 1 : 0;
    size_t argument_end = 0; /* the words before this index are in an argument */
    text spelt = {0};
    for (size_t at = 0; at < words.count; at++) {
        const token *here = &words.items[at];
        bool is_renamed = at < argument_end && !token_in(here - 1, ". ->") &&
                          is_own_name(state, here, pragma->position, false);
        text_format(&spelt, "%.*s%s ", SPELLING(here), is_renamed ? state->of->suffix : "");
        if (token_in(here, "unroll_count interleave_count vectorize_width"))
            argument_end = tokens_skip_brackets(&words, at + 1);
        else if (at == first_word && token_starts_with(here, "unroll"))
            argument_end = words.count;
    }
    free(words.items);
    if (status == SKL_OK)
        status =
            pool_keep_text(state->of->memory, &spelt, &state->of->edits[pragma->position].instead);
    text_free(&spelt);
    return status;
}

static skl_status rename_tokens(const renamer *state)
{
    for (size_t at = 0; at < state->tokens->count; at++) {
        const token *here = &state->tokens->items[at];
        assert(here->position == at);
        if (here->is_pragma)
            RETURN_IF_ERROR(rename_in_pragma(state, here));
        bool is_called = token_is(token_at(state->tokens, at + 1), "(");
        state->of->edits[at].is_renamed =
            !state->by_position[at].keeps_name && is_own_name(state, here, at, is_called);
    }
    return SKL_OK;
}

skl_status scope_isolate(scope *of)
{
    const translation_unit *unit = of->unit;
    renamer state = {.of = of, .tokens = &unit->tokens, .code = &unit->code};
    of->edits = pool_allocate(of->memory, unit->tokens.count * sizeof *of->edits);
    state.by_position = pool_allocate(of->memory, unit->tokens.count * sizeof *state.by_position);
    state.by_declaration =
        pool_allocate(of->memory, unit->name_count * sizeof *state.by_declaration);
    if (!of->edits || !state.by_position || !state.by_declaration)
        return SKL_ERR_MEMORY;

    note_tags_and_members(&state);
    note_uses(&state);
    note_early_declarations(&state);
    RETURN_IF_ERROR(edit_all_functions(&state));
    RETURN_IF_ERROR(rename_tokens(&state));
    return text_status(&of->preface);
}
