/* One walk goes over the code, and reads a declaration wherever a word can start a type. It
 * keeps a table of the typedefs, tags and integer constants that it has met, for later
 * declarations to use. Block scopes are ignored: a name means its latest entry. A struct is laid
 * out by C's usual rule: each member goes at the next multiple of its alignment, and the whole
 * is padded to the largest of those. */
#include "function/sizes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "function/evaluate.h"

enum { MAX_STRUCT_DEPTH = 64, MAX_VECTOR_TYPES = 64, POINTER_SIZE = 8 };

/* Sizes stop growing here, so that no sum of them overflows. */
static const uint64_t max_size = (uint64_t)1 << 40;

typedef struct {
    uint64_t size, alignment;
} layout;

typedef struct {
    const token *name;
    declared_kind kind; /* KIND_ENUMERATOR for a const variable too */
    layout of_type;     /* for a typedef or a tag */
    uint64_t value;     /* for a constant */
} symbol;

typedef struct {
    const translation_unit *unit;
    const token_list *code;
    const element_type *registered;
    vector_layout vectors;
    source_sizes *result;
    const element_type *vector_types[MAX_VECTOR_TYPES]; /* in the order of their first use */
    symbol *symbols;
    size_t count, capacity;
    bool is_counting; /* the walk is in a function whose variables count */
    int depth;        /* of structs within structs */
} walker;

static skl_status add_symbol(walker *state, symbol added)
{
    RETURN_IF_ERROR(RESERVE(state->symbols, state->count, state->capacity));
    state->symbols[state->count++] = added;
    return SKL_OK;
}

static const symbol *find_symbol(const walker *state, const token *name, declared_kind kind)
{
    for (size_t left = state->count; left > 0; left--)
        if (state->symbols[left - 1].kind == kind &&
            token_same(state->symbols[left - 1].name, name))
            return &state->symbols[left - 1];
    return NULL;
}

static uint64_t value_of_constant(const void *subject, const token *word)
{
    const symbol *found = find_symbol(subject, word, KIND_ENUMERATOR);
    return found ? found->value : 1;
}

/* The value of a range of the code, or 1 if it cannot be evaluated. */
static uint64_t value_of(const walker *state, size_t from, size_t to)
{
    token_list expression = tokens_slice(state->code, from, to);
    uint64_t value;
    char message[MESSAGE_CAPACITY];
    memcpy(message, message_buffer(), sizeof message);
    if (evaluate(&expression, token_at(state->code, from), value_of_constant, state, &value) ==
        SKL_OK)
        return value;
    message_set("%s", message); /* this is no error, so the thread's last message must stay */
    return 1;
}

/* The number of a vector type among the source's, which is its bit in `plain_types`. */
static size_t number_vector_type(walker *state, const element_type *type)
{
    size_t index = 0, *count = &state->result->vector_types;
    while (index < *count && state->vector_types[index] != type)
        index++;
    assert(index < MAX_VECTOR_TYPES); /* OpenCL C has 55 */
    if (index == *count)
        state->vector_types[(*count)++] = type;
    return index;
}

/* `name` is what the source calls the type. The cl_ types are laid out as on the device. */
static layout layout_of_element(walker *state, const element_type *type, const token *name)
{
    uint64_t lanes = /* 0 for a scalar or a registered type */
        type->source ? 0 : strtoul(type->name + strcspn(type->name, "12348"), NULL, 10);
    if (lanes == 0 || token_starts_with(name, "cl_"))
        return (layout){type->size, max_of(type->alignment, 1)};
    bool is_plain = (state->vectors.plain_types >> number_vector_type(state, type)) & 1;
    if (!is_plain)
        return (layout){type->size, type->size};
    uint64_t scalar = type->size / (lanes == 3 ? 4 : lanes);
    if (lanes == 3 && state->vectors.has_three_lanes)
        return (layout){3 * scalar, scalar};
    return (layout){type->size, max_of(min_of(type->size, state->vectors.max_alignment), scalar)};
}

static bool starts_type(const walker *state, size_t at)
{
    const token *word = token_at(state->code, at);
    return word->is_word && !token_in(token_at(state->code, at - 1), ". ->") &&
           (token_is_specifier(word) || token_is(word, "size_t") ||
            find_symbol(state, word, KIND_TYPEDEF) || type_find_token(state->registered, word));
}

/* Applies a declarator's pointer and array lengths to the type that the specifiers name. */
static layout layout_of_declarator(const walker *state, const declaration *of, layout base)
{
    const token_list *code = state->code;
    if (tokens_contain(code, of->declarator, of->name_index, "*"))
        base = (layout){POINTER_SIZE, POINTER_SIZE};
    for (size_t at = of->name_index + 1, end; token_is(token_at(code, at), "["); at = end) {
        end = tokens_skip_brackets(code, at);
        uint64_t length = value_of(state, at + 1, end - 1);
        if (length > INT64_MAX) /* negative, as N - 2 is if N is unknown and taken as 1 */
            length = 1;
        base.size = length > 0 && base.size > max_size / length ? max_size : base.size * length;
    }
    return base;
}

static skl_status read_base_type(walker *state, const declaration *of, layout *base);

static skl_status read_enumerators(walker *state, size_t brace)
{
    size_t close = tokens_skip_brackets(state->code, brace) - 1;
    uint64_t value = 0;
    for (size_t at = brace + 1, end; at < close; at = end + 1, value++) {
        end = tokens_find(state->code, at, close, ",");
        if (end > at + 2) /* NAME = VALUE */
            value = value_of(state, at + 2, end);
        RETURN_IF_ERROR(
            add_symbol(state, (symbol){&state->code->items[at], KIND_ENUMERATOR, .value = value}));
    }
    return SKL_OK;
}

/* Adds a member to `whole`, the layout of its struct or union so far. */
static skl_status place_field(walker *state, const declaration *member, layout base, bool is_union,
                              layout *whole)
{
    source_sizes *result = state->result;
    layout field = layout_of_declarator(state, member, base);
    assert(field.alignment > 0);
    uint64_t offset = is_union ? 0 : round_up(whole->size, field.alignment);
    *whole = (layout){min_of(max_of(whole->size, offset + field.size), max_size),
                      max_of(whole->alignment, field.alignment)};
    RETURN_IF_ERROR(RESERVE(result->fields, result->field_count, result->field_capacity));
    result->fields[result->field_count++] =
        (field_layout){member->name, offset, field.size, member->end > member->name_index + 1};
    return SKL_OK;
}

static skl_status read_members(walker *state, size_t brace, bool is_union, layout *whole)
{
    const token_list *code = state->code;
    size_t close = tokens_skip_brackets(code, brace) - 1;
    *whole = (layout){0, 1};
    for (size_t at = brace + 1; at < close;) {
        declaration member = declaration_first(code, at);
        at = tokens_find(code, at, close, ";") + 1;
        /* An alignment that is spelt out is taken to be the device's, on the host too. */
        vector_layout vectors = state->vectors;
        if (unit_contains(state->unit, member.start, at - 1, "aligned __aligned__ _Alignas"))
            state->vectors = (vector_layout){0};
        layout base;
        RETURN_IF_ERROR(read_base_type(state, &member, &base));
        state->vectors = vectors;
        for (;; member = declaration_next(code, &member)) {
            RETURN_IF_ERROR(place_field(state, &member, base, is_union, whole));
            if (!declaration_has_next(code, &member))
                break;
        }
    }
    whole->size = round_up(whole->size, whole->alignment);
    return SKL_OK;
}

/* Reads the struct, union or enum whose keyword is at `at`. For an enum or an unknown tag,
 * `base` stays as it is. */
static skl_status read_tagged(walker *state, size_t at, layout *base)
{
    const token *keyword = &state->code->items[at], *tag = token_at(state->code, at + 1);
    size_t brace = tag_brace(state->code, at);
    const symbol *known = brace ? NULL : find_symbol(state, tag, KIND_TAG);
    if (known)
        *base = known->of_type;
    if (!brace || state->depth == MAX_STRUCT_DEPTH)
        return SKL_OK;
    if (token_is(keyword, "enum"))
        return read_enumerators(state, brace);
    state->depth++;
    RETURN_IF_ERROR(read_members(state, brace, token_is(keyword, "union"), base));
    state->depth--;
    return add_symbol(state, (symbol){tag, KIND_TAG, .of_type = *base});
}

/* The layout of the type that a declaration's specifiers name. */
static skl_status read_base_type(walker *state, const declaration *of, layout *base)
{
    *base = (layout){sizeof(int32_t), sizeof(int32_t)};
    for (size_t at = of->start; at < of->specifiers_end; at++) {
        const token *here = &state->code->items[at];
        const symbol *own = find_symbol(state, here, KIND_TYPEDEF);
        const element_type *type = type_find_token(state->registered, here);
        if (token_in(here, "struct union enum"))
            return read_tagged(state, at, base);
        if (own)
            *base = own->of_type;
        else if (token_is(here, "bool"))
            *base = (layout){1, 1};
        else if (token_is(here, "void"))
            *base = (layout){0, 1};
        else if (type && !token_in(here, "int unsigned")) /* in `short int`, short decides */
            *base = layout_of_element(state, type, here);
    }
    return SKL_OK;
}

static bool has_specifier(const walker *state, const declaration *of, const char *words)
{
    return tokens_contain(state->code, of->start, of->specifiers_end, words);
}

static bool declares_array(const walker *state, const declaration *of)
{
    return token_is(token_at(state->code, of->name_index + 1), "[");
}

/* Adds a variable, a parameter or a function's result to the private or the local bytes. */
static void count_storage(walker *state, const declaration *of, uint64_t size)
{
    /* An array parameter is a pointer, and a constant is stored once for all work-items. */
    bool is_parameter = token_in(token_at(state->code, of->start - 1), "( ,");
    if ((is_parameter && declares_array(state, of)) ||
        has_specifier(state, of, "constant __constant static"))
        return;
    bool is_pointer = tokens_contain(state->code, of->declarator, of->name_index, "*");
    bool is_local = !is_pointer && has_specifier(state, of, "local __local");
    uint64_t *total = is_local ? &state->result->local_bytes : &state->result->private_bytes;
    *total = min_of(*total + size, max_size);
}

static skl_status read_declared_name(walker *state, const declaration *of, layout base)
{
    layout own = layout_of_declarator(state, of, base);
    if (of->kind == KIND_TYPEDEF) {
        const element_type *type = type_find_token(state->registered, of->name);
        state->result->has_other_size |= type && type->size != own.size;
        return add_symbol(state, (symbol){of->name, KIND_TYPEDEF, .of_type = own});
    }
    if (state->is_counting)
        count_storage(state, of, own.size);
    /* A constant may be the length of a later array. */
    if (of->kind == KIND_VARIABLE && of->initializer < of->end && !declares_array(state, of) &&
        has_specifier(state, of, "const constant __constant")) {
        uint64_t value = value_of(state, of->initializer + 1, of->end);
        return add_symbol(state, (symbol){of->name, KIND_ENUMERATOR, .value = value});
    }
    return SKL_OK;
}

/* Reads every declaration in a range of the code. */
static skl_status walk(walker *state, size_t at, size_t end)
{
    while (at < end) {
        if (!starts_type(state, at)) {
            at++;
            continue;
        }
        declaration next = declaration_first(state->code, at);
        layout base;
        RETURN_IF_ERROR(read_base_type(state, &next, &base));
        for (at = next.specifiers_end; next.name; next = declaration_next(state->code, &next)) {
            RETURN_IF_ERROR(read_declared_name(state, &next, base));
            /* The walk goes on inside a function's parameters. There, a comma is followed by a new
             * declaration, not by another declarator of this one. */
            at = next.parameters ? next.parameters : next.end;
            if (!token_is(token_at(state->code, at), ",") || starts_type(state, at + 1))
                break;
        }
    }
    return SKL_OK;
}

/* Walks over the code, but leaves out the definitions of functions that are not counted. */
static skl_status walk_unit(walker *state, const bool *is_counted)
{
    const translation_unit *unit = state->unit;
    size_t done = 0;
    for (size_t i = 0; i < unit->name_count; i++) {
        const declaration *function = &unit->names[i];
        if (!function->body)
            continue;
        RETURN_IF_ERROR(walk(state, done, function->start));
        if (is_counted && is_counted[i]) {
            state->is_counting = true;
            RETURN_IF_ERROR(walk(state, function->start, function->end));
            state->is_counting = false;
        }
        done = function->end;
    }
    return walk(state, done, unit->code.count);
}

skl_status sizes_measure(const translation_unit *unit, const element_type *registered,
                         vector_layout vectors, const bool *is_counted, source_sizes *result)
{
    *result = (source_sizes){0};
    walker state = {.unit = unit,
                    .code = &unit->code,
                    .registered = registered,
                    .vectors = vectors,
                    .result = result};
    skl_status status = walk_unit(&state, is_counted);
    assert(status != SKL_OK || state.depth == 0);
    free(state.symbols);
    return status;
}
