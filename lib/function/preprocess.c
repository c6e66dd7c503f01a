#include "function/preprocess.h"

#include <stdlib.h>

/* Bounds on what a hostile or mistaken set of macros can cost. */
enum { DEEPEST_EXPANSION = 64, MOST_EXPANSION_STEPS = 1 << 20 };

static const char conditionals[] = "if ifdef ifndef elif else endif";

typedef struct {
    const token *name; /* NULL once undefined */
    size_t body, end;
    bool takes_arguments, expanding;
} macro;

typedef struct {
    const token_list *source;
    token_list *code;
    macro *macros;
    size_t count, capacity, steps;
    bool dropping;       /* the brackets that come next belong to something left out */
    size_t open_dropped; /* and how many of them are open */
} expansion;

static const token *directive_name(const token_list *tokens, size_t hash)
{
    return token_at(tokens, tokens_skip_directive(tokens, hash) > hash + 1 ? hash + 1 : SIZE_MAX);
}

size_t preprocess_write_regions(const token_list *tokens, text *directives)
{
    size_t regions = 0;
    for (size_t index = 0; index < tokens->count; index++) {
        const token *hash = &tokens->items[index];
        /* A pragma for a loop cannot stand alone. */
        if (!hash->opens_directive ||
            (token_is(directive_name(tokens, index), "pragma") &&
             !token_in(token_at(tokens, index + 2), "OPENCL push_macro pop_macro")))
            continue;
        const token *last = &tokens->items[tokens_skip_directive(tokens, index) - 1];
        text_format(directives, "#line %u \"source\"\n", hash->line);
        text_append(directives, hash->start, (size_t)(last->start - hash->start) + last->length);
        text_add(directives, "\n");
        if (token_in(directive_name(tokens, index), conditionals))
            text_format(directives, "#define SKL_REGION_%zu\n", regions++);
    }
    return regions;
}

static macro *find_macro(const expansion *state, const token *name)
{
    for (size_t i = 0; name->is_word && i < state->count; i++)
        if (state->macros[i].name && token_same(state->macros[i].name, name))
            return &state->macros[i];
    return NULL;
}

static skl_status obey(expansion *state, size_t hash, size_t end)
{
    const token_list *source = state->source;
    if (end < hash + 3 || !token_in(&source->items[hash + 1], "define undef"))
        return SKL_OK;
    const token *name = &source->items[hash + 2];
    macro *earlier = find_macro(state, name);
    if (earlier)
        earlier->name = NULL;
    if (token_is(&source->items[hash + 1], "undef"))
        return SKL_OK;
    TRY(RESERVE(state->macros, state->count, state->capacity));
    state->macros[state->count++] =
        (macro){name, hash + 3, end, name->start[name->length] == '(', false};
    return SKL_OK;
}

static bool is_dropped(expansion *state, const token *next)
{
    if (state->open_dropped > 0 || (state->dropping && token_is(next, "("))) {
        state->open_dropped += token_is(next, "(");
        state->open_dropped -= token_is(next, ")");
        /* What the brackets belong to was passed on before it was known that they would come. */
        state->code->count -= state->dropping;
        state->dropping = false;
        return true;
    }
    state->dropping = false;
    return false;
}

static skl_status expand(expansion *state, token next, int depth)
{
    if (depth > DEEPEST_EXPANSION || (depth > 0 && ++state->steps > MOST_EXPANSION_STEPS))
        return FAIL(SKL_ERR_BUILD, "the source's macros nest too deeply, or expand to too much");
    if (is_dropped(state, &next))
        return SKL_OK;
    macro *used = find_macro(state, &next);
    if (!used || used->takes_arguments || used->expanding) {
        state->dropping = (used && used->takes_arguments) ||
                          token_in(&next, "__attribute__ __attribute _Pragma _Static_assert");
        return tokens_append(state->code, next);
    }
    used->expanding = true;
    for (size_t index = used->body; index < used->end; index++) {
        token inner = state->source->items[index];
        inner.position = next.position;
        TRY(expand(state, inner, depth + 1));
    }
    used->expanding = false;
    return SKL_OK;
}

skl_status preprocess(const token_list *tokens, const uint64_t *regions, token_list *code)
{
    *code = (token_list){0};
    expansion state = {.source = tokens, .code = code};
    skl_status status = SKL_OK;
    bool in_force = true;
    size_t region = 0;
    for (size_t index = 0, end; index < tokens->count && status == SKL_OK; index = end) {
        bool is_directive = tokens->items[index].opens_directive;
        end = is_directive ? tokens_skip_directive(tokens, index) : index + 1;
        if (is_directive && token_in(directive_name(tokens, index), conditionals))
            in_force = !regions || regions[region++];
        else if (in_force)
            status =
                is_directive ? obey(&state, index, end) : expand(&state, tokens->items[index], 0);
    }
    free(state.macros);
    return status;
}
