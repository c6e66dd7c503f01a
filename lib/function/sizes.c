/* One walk over the code reads a declaration wherever a type's name stands. Scopes are ignored: the
 * latest meaning of a name is taken. */
#include "function/sizes.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "function/evaluate.h"

enum { DEEPEST_STRUCT = 64, MAX_VECTOR_TYPES = 64, POINTER_SIZE = 8 };

/* Sizes stop growing here, so that no sum of them overflows. */
static const uint64_t huge_size = (uint64_t)1 << 40;

typedef struct {
    uint64_t size, alignment;
} shape;

typedef struct {
    const token *name;
    declared_kind kind; /* AN_ENUMERATOR for any constant */
    shape of_type;
    uint64_t value;
} meaning;

typedef struct {
    const translation_unit *unit;
    const token_list *code;
    const element_type *registered;
    vector_layout vectors;
    source_sizes *result;
    const element_type *vector_types[MAX_VECTOR_TYPES];
    meaning *meanings;
    size_t count, capacity;
    bool counts;
    int depth;
} walker;

static skl_status remember(walker *state, meaning added)
{
    RETURN_IF_ERROR(RESERVE(state->meanings, state->count, state->capacity));
    state->meanings[state->count++] = added;
    return SKL_OK;
}

static const meaning *recall(const walker *state, const token *name, declared_kind kind)
{
    for (size_t left = state->count; left > 0; left--)
        if (state->meanings[left - 1].kind == kind &&
            token_same(state->meanings[left - 1].name, name))
            return &state->meanings[left - 1];
    return NULL;
}

static uint64_t value_of_constant(const void *subject, const token *word)
{
    const meaning *found = recall(subject, word, AN_ENUMERATOR);
    return found ? found->value : 1;
}

static uint64_t value_of(const walker *state, size_t from, size_t to)
{
    token_list expression = tokens_slice(state->code, from, to);
    uint64_t value;
    char message[MESSAGE_CAPACITY];
    memcpy(message, message_buffer(), sizeof message);
    if (evaluate(&expression, token_at(state->code, from), value_of_constant, state, &value) ==
        SKL_OK)
        return value;
    message_set("%s", message); /* it is no error of the call's */
    return 1;
}

static shape shape_of_known(walker *state, const element_type *type, const token *name)
{
    uint64_t lanes =
        type->source ? 0 : strtoul(type->name + strcspn(type->name, "12348"), NULL, 10);
    if (lanes == 0 || token_starts_with(name, "cl_"))
        return (shape){type->size, max_of(type->alignment, 1)};
    size_t index = 0, *count = &state->result->vector_types;
    while (index < *count && state->vector_types[index] != type)
        index++;
    if (index == *count)
        state->vector_types[(*count)++] = type;
    uint64_t scalar = type->size / (lanes == 3 ? 4 : lanes);
    if (!(state->vectors.loose_types >> index & 1))
        return (shape){type->size, type->size};
    if (lanes == 3 && state->vectors.has_three_lanes)
        return (shape){3 * scalar, scalar};
    return (shape){type->size,
                   max_of(min_of(type->size, state->vectors.largest_alignment), scalar)};
}

static bool starts_type(const walker *state, size_t at)
{
    const token *word = token_at(state->code, at);
    return word->is_word && !token_in(token_at(state->code, at - 1), ". ->") &&
           (token_is_specifier(word) || token_is(word, "size_t") ||
            recall(state, word, A_TYPEDEF) || type_find_token(state->registered, word));
}

static shape shape_of_declared(const walker *state, const declaration *of, shape base)
{
    const token_list *code = state->code;
    if (tokens_contain(code, of->declarator, of->at, "*"))
        base = (shape){POINTER_SIZE, POINTER_SIZE};
    for (size_t at = of->at + 1, end; token_is(token_at(code, at), "["); at = end) {
        end = tokens_skip_brackets(code, at);
        uint64_t length = value_of(state, at + 1, end - 1);
        length = length > INT64_MAX ? 1 : length; /* from a name that was taken as 1 */
        base.size = length > 0 && base.size > huge_size / length ? huge_size : base.size * length;
    }
    return base;
}

static skl_status read_base(walker *state, const declaration *of, shape *base);

static skl_status read_enumerators(walker *state, size_t body)
{
    size_t close = tokens_skip_brackets(state->code, body) - 1;
    uint64_t value = 0;
    for (size_t at = body + 1, end; at < close; at = end + 1, value++) {
        end = tokens_find(state->code, at, close, ",");
        value = end > at + 2 ? value_of(state, at + 2, end) : value;
        RETURN_IF_ERROR(
            remember(state, (meaning){&state->code->items[at], AN_ENUMERATOR, .value = value}));
    }
    return SKL_OK;
}

static skl_status place_field(walker *state, const declaration *member, shape base, bool is_union,
                              shape *whole)
{
    source_sizes *result = state->result;
    shape field = shape_of_declared(state, member, base);
    uint64_t offset = is_union ? 0 : round_up(whole->size, field.alignment);
    *whole = (shape){min_of(max_of(whole->size, offset + field.size), huge_size),
                     max_of(whole->alignment, field.alignment)};
    RETURN_IF_ERROR(RESERVE(result->fields, result->field_count, result->field_capacity));
    result->fields[result->field_count++] =
        (field_place){member->name, offset, field.size, member->end > member->at + 1};
    return SKL_OK;
}

static skl_status read_members(walker *state, size_t body, bool is_union, shape *whole)
{
    const token_list *code = state->code;
    size_t close = tokens_skip_brackets(code, body) - 1;
    *whole = (shape){0, 1};
    for (size_t at = body + 1; at < close;) {
        declaration member = declaration_first(code, at);
        at = tokens_find(code, at, close, ";") + 1;
        /* An alignment that is spelt out is taken to be the device's, on the host too. */
        vector_layout vectors = state->vectors;
        if (unit_has_attribute(state->unit, member.start, at - 1, "aligned __aligned__ _Alignas"))
            state->vectors = (vector_layout){0};
        shape base;
        RETURN_IF_ERROR(read_base(state, &member, &base));
        state->vectors = vectors;
        for (;; member = declaration_next(code, &member)) {
            RETURN_IF_ERROR(place_field(state, &member, base, is_union, whole));
            if (!token_is(token_at(code, member.end), ","))
                break;
        }
    }
    whole->size = round_up(whole->size, whole->alignment);
    return SKL_OK;
}

static skl_status read_tagged(walker *state, size_t at, shape *base)
{
    const token *keyword = &state->code->items[at], *tag = token_at(state->code, at + 1);
    size_t body = tag_body(state->code, at);
    const meaning *known = body ? NULL : recall(state, tag, A_TAG);
    *base = known ? known->of_type : *base;
    if (!body || state->depth == DEEPEST_STRUCT)
        return SKL_OK;
    if (token_is(keyword, "enum"))
        return read_enumerators(state, body);
    state->depth++;
    RETURN_IF_ERROR(read_members(state, body, token_is(keyword, "union"), base));
    state->depth--;
    return remember(state, (meaning){tag, A_TAG, .of_type = *base});
}

static skl_status read_base(walker *state, const declaration *of, shape *base)
{
    *base = (shape){sizeof(int32_t), sizeof(int32_t)};
    for (size_t at = of->start; at < of->specifiers_end; at++) {
        const token *here = &state->code->items[at];
        const meaning *own = recall(state, here, A_TYPEDEF);
        const element_type *type = type_find_token(state->registered, here);
        if (token_in(here, "struct union enum"))
            return read_tagged(state, at, base);
        if (own)
            *base = own->of_type;
        else if (token_in(here, "bool void"))
            *base = (shape){token_is(here, "bool"), 1};
        else if (type && !token_in(here, "int unsigned")) /* as in `short int` */
            *base = shape_of_known(state, type, here);
    }
    return SKL_OK;
}

static skl_status read_name(walker *state, const declaration *of, shape base)
{
    const token_list *code = state->code;
    shape own = shape_of_declared(state, of, base);
    if (of->kind == A_TYPEDEF) {
        const element_type *type = type_find_token(state->registered, of->name);
        state->result->has_other_size |= type && type->size != own.size;
        return remember(state, (meaning){of->name, A_TYPEDEF, .of_type = own});
    }
    bool is_array = token_is(token_at(code, of->at + 1), "[");
    bool is_parameter = token_in(token_at(code, of->start - 1), "( ,");
    bool is_pointer = tokens_contain(code, of->declarator, of->at, "*");
    bool is_local =
        !is_pointer && tokens_contain(code, of->start, of->specifiers_end, "local __local");
    uint64_t *total = is_local ? &state->result->local_bytes : &state->result->private_bytes;
    if (state->counts && !(is_array && is_parameter) &&
        !tokens_contain(code, of->start, of->specifiers_end, "constant __constant static"))
        *total = min_of(*total + own.size, huge_size);
    if (of->kind == A_VARIABLE && of->initializer < of->end && !is_array &&
        tokens_contain(code, of->start, of->specifiers_end, "const constant __constant"))
        return remember(state, (meaning){of->name, AN_ENUMERATOR,
                                         .value = value_of(state, of->initializer + 1, of->end)});
    return SKL_OK;
}

static skl_status walk(walker *state, size_t at, size_t end)
{
    while (at < end) {
        if (!starts_type(state, at)) {
            at++;
            continue;
        }
        declaration next = declaration_first(state->code, at);
        shape base;
        RETURN_IF_ERROR(read_base(state, &next, &base));
        for (at = next.specifiers_end; next.name; next = declaration_next(state->code, &next)) {
            RETURN_IF_ERROR(read_name(state, &next, base));
            at = next.parameters ? next.parameters : next.end;
            if (!token_is(token_at(state->code, at), ",") || starts_type(state, at + 1))
                break;
        }
    }
    return SKL_OK;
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
    skl_status status = SKL_OK;
    size_t done = 0;
    for (size_t i = 0; i < unit->name_count; i++) {
        const declaration *function = &unit->names[i];
        if (!function->body)
            continue;
        if (status == SKL_OK)
            status = walk(&state, done, function->start);
        state.counts = is_counted && is_counted[i];
        if (state.counts)
            if (status == SKL_OK)
                status = walk(&state, function->start, function->end);
        state.counts = false;
        done = function->end;
    }
    if (status == SKL_OK)
        status = walk(&state, done, unit->code.count);
    free(state.meanings);
    return status;
}
