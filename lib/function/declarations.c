/* A C declaration is a list of specifiers, such as `const int`, and then declarators with commas
 * between them, such as `*b[2]`. A compiler needs to know all typedefs to tell where the
 * specifiers end. We do without: the first word that is no qualifier is taken for the type, and
 * a later one that is no keyword for the declared name. That is right because OpenCL C, like
 * C99, has no implicit int. */
#include "function/declarations.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

static const char type_words[] =
    "void bool _Bool char short int long float double half signed __signed__ unsigned __auto_type";
static const char qualifiers[] =
    "const __const volatile __volatile__ restrict __restrict __restrict__ static inline __inline "
    "__inline__ extern register typedef _Noreturn __extension__ kernel __kernel kernel_exec "
    "__kernel_exec global __global local __local constant __constant private __private __generic "
    "read_only __read_only write_only __write_only read_write __read_write";
static const char tag_words[] = "struct union enum", typeof_words[] = "typeof __typeof __typeof__";

bool token_is_specifier(const token *word)
{
    return word->is_word && (token_in(word, type_words) || token_in(word, qualifiers) ||
                             token_in(word, tag_words) || token_in(word, typeof_words));
}

size_t tag_brace(const token_list *code, size_t at)
{
    if (!token_in(token_at(code, at), tag_words))
        return 0;
    size_t brace = token_at(code, at + 1)->is_word ? at + 2 : at + 1;
    return token_is(token_at(code, brace), "{") ? brace : 0;
}

/* The index of the first declarator. A word that another word follows cannot be the declared
 * name. It is taken for a specifier, as it may be one of the compiler's macros. */
static size_t skip_specifiers(const token_list *code, size_t at)
{
    for (bool has_type = false; token_at(code, at)->is_word;) {
        const token *here = &code->items[at], *next = token_at(code, at + 1);
        if (has_type && !token_is_specifier(here) && !next->is_word)
            break;
        has_type |= !token_in(here, qualifiers);
        if (tag_brace(code, at))
            at = tokens_skip_brackets(code, tag_brace(code, at));
        else if (token_in(here, typeof_words) || token_in(here, "kernel_exec __kernel_exec"))
            at = tokens_skip_brackets(code, at + 1);
        else
            at += token_in(here, tag_words) && next->is_word ? 2 : 1;
    }
    return at;
}

/* Reads the declarator at `from`: the stars, qualifiers and parentheses before the name, the
 * name, the suffixes after it, and then any initializer, bit-field width or function body. */
static declaration read_declarator(const token_list *code, size_t start, size_t specifiers_end,
                                   size_t from)
{
    declaration read = {.start = start, .specifiers_end = specifiers_end, .declarator = from};
    size_t at = from, open = 0; /* parentheses round the name, as in `int (*p)[2]` */
    for (; token_in(token_at(code, at), "* (") || token_in(token_at(code, at), qualifiers); at++)
        if (token_is(&code->items[at], "("))
            open++;
    read.name_index = at;
    if (token_at(code, at)->is_word)
        read.name = &code->items[at++];
    /* It is a function if its first suffix is a parameter list. */
    for (bool is_first_suffix = true;;) {
        const token *here = token_at(code, at);
        if (open > 0 && token_is(here, ")")) {
            open--;
            at++;
        } else if (token_in(here, "( [")) {
            if (is_first_suffix && token_is(here, "("))
                read.parameters = at;
            is_first_suffix = false;
            at = tokens_skip_brackets(code, at);
        } else {
            break;
        }
    }
    if (tokens_find(code, start, specifiers_end, "typedef") < specifiers_end)
        read.kind = KIND_TYPEDEF;
    else
        read.kind = read.parameters ? KIND_FUNCTION : KIND_VARIABLE;
    read.initializer = read.end = min_of(at, code->count);
    if (read.kind == KIND_FUNCTION && token_is(token_at(code, at), "{")) {
        read.body = at;
        read.end = tokens_skip_brackets(code, at);
    } else if (token_in(token_at(code, at), "= :")) {
        read.end = tokens_find(code, at, code->count, ", ; ) }");
    }
    assert(read.initializer <= read.end && read.end <= code->count);
    return read;
}

declaration declaration_first(const token_list *code, size_t start)
{
    size_t specifiers_end = skip_specifiers(code, start);
    return read_declarator(code, start, specifiers_end, specifiers_end);
}

bool declaration_has_next(const token_list *code, const declaration *previous)
{
    return token_is(token_at(code, previous->end), ",");
}

declaration declaration_next(const token_list *code, const declaration *previous)
{
    assert(declaration_has_next(code, previous));
    return read_declarator(code, previous->start, previous->specifiers_end, previous->end + 1);
}

/* ---- The file's scope ---- */

static skl_status declare(translation_unit *unit, declaration added)
{
    RETURN_IF_ERROR(RESERVE(unit->names, unit->name_count, unit->name_capacity));
    unit->names[unit->name_count++] = added;
    return SKL_OK;
}

static skl_status declare_word(translation_unit *unit, declared_kind kind, size_t at)
{
    const token *name = token_at(&unit->code, at);
    return name->is_word
               ? declare(unit, (declaration){.kind = kind, .name = name, .name_index = at})
               : SKL_OK;
}

/* Tags and enumerators belong to the file's scope, however deep in a struct they stand. */
static skl_status find_tags(translation_unit *unit, size_t from, size_t to)
{
    const token_list *code = &unit->code;
    for (size_t at = from; at < to; at++) {
        size_t brace = tag_brace(code, at);
        if (!brace)
            continue;
        RETURN_IF_ERROR(declare_word(unit, KIND_TAG, at + 1));
        if (!token_is(&code->items[at], "enum"))
            continue;
        /* An enumerator follows the brace and each comma. */
        size_t end = tokens_skip_brackets(code, brace);
        for (at = brace; at + 1 < end; at = tokens_find(code, at + 1, end - 1, ","))
            RETURN_IF_ERROR(declare_word(unit, KIND_ENUMERATOR, at + 1));
    }
    return SKL_OK;
}

/* The index after a declaration that defines no function; `last` is its last declarator. Any
 * tokens that could not be read are skipped, up to the semicolon. */
static size_t finish_declaration(translation_unit *unit, const declaration *last)
{
    const token_list *code = &unit->code;
    size_t stop = tokens_find(code, last->end, code->count, "; {");
    if (token_is(token_at(code, stop), "{") && (last->kind == KIND_FUNCTION || stop == last->start))
        unit->stray_brace = &code->items[stop];
    return tokens_find(code, stop, code->count, ";") + 1;
}

static skl_status find_names(translation_unit *unit)
{
    const token_list *code = &unit->code;
    for (size_t at = 0; at < code->count && code->items[at].position < unit->source_end;) {
        declaration next = declaration_first(code, at);
        RETURN_IF_ERROR(find_tags(unit, at, next.body ? next.specifiers_end : next.end));
        for (;; next = declaration_next(code, &next)) {
            if (next.name)
                RETURN_IF_ERROR(declare(unit, next));
            if (next.body || !declaration_has_next(code, &next))
                break;
        }
        at = next.body ? next.end : finish_declaration(unit, &next);
        assert(at > next.start);
    }
    return SKL_OK;
}

static skl_status extract_code(translation_unit *unit)
{
    const token_list *tokens = &unit->tokens;
    for (size_t at = 0; at < tokens->count; at++) {
        const token *here = &tokens->items[at];
        size_t open = at + 1;
        if (token_in(here, "asm __asm __asm__"))
            while (token_in(token_at(tokens, open), qualifiers))
                open++;
        if (token_is(token_at(tokens, open), "(") &&
            token_in(here, "__attribute__ __attribute _Static_assert _Alignas asm __asm __asm__"))
            at = tokens_skip_brackets(tokens, open) - 1;
        else if (!here->is_pragma)
            RETURN_IF_ERROR(tokens_append(&unit->code, *here));
    }
    return SKL_OK;
}

/* The order of `sorted`: tags after all other names, and then by length and by spelling. */
static int compare_name(const token *name, bool is_tag, const declaration *other)
{
    if (is_tag != (other->kind == KIND_TAG))
        return is_tag ? 1 : -1;
    if (name->length != other->name->length)
        return name->length < other->name->length ? -1 : 1;
    return memcmp(name->start, other->name->start, name->length);
}

static int compare_declarations(const void *left, const void *right)
{
    const declaration *a = *(const declaration *const *)left,
                      *b = *(const declaration *const *)right;
    int order = compare_name(a->name, a->kind == KIND_TAG, b);
    return order ? order : (a->name_index > b->name_index) - (a->name_index < b->name_index);
}

skl_status unit_read(translation_unit *unit)
{
    assert(unit->source_end <= unit->tokens.count && !unit->sorted);
    for (size_t at = 0; at < unit->tokens.count; at++)
        unit->tokens.items[at].position = at;
    RETURN_IF_ERROR(extract_code(unit));
    RETURN_IF_ERROR(find_names(unit));
    RETURN_IF_ERROR(ALLOCATE(unit->sorted, unit->name_count + 1));
    for (size_t i = 0; i < unit->name_count; i++)
        unit->sorted[i] = &unit->names[i];
    qsort(unit->sorted, unit->name_count, sizeof *unit->sorted, compare_declarations);
    return SKL_OK;
}

void unit_free(translation_unit *unit)
{
    free(unit->tokens.items);
    free(unit->code.items);
    free(unit->names);
    free(unit->sorted);
    *unit = (translation_unit){0};
}

declaration_list unit_lookup(const translation_unit *unit, const token *name, bool is_tag)
{
    assert(unit->sorted);
    if (!name->is_word)
        return (declaration_list){0};
    /* A binary search for the first entry that is not before the name. */
    size_t low = 0;
    for (size_t high = unit->name_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_name(name, is_tag, unit->sorted[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    declaration_list found = {.items = unit->sorted + low};
    while (found.items[found.count] && compare_name(name, is_tag, found.items[found.count]) == 0)
        found.count++;
    return found;
}

bool unit_contains(const translation_unit *unit, size_t from, size_t to, const char *words)
{
    const token_list *code = &unit->code;
    size_t first = from > 0 ? token_at(code, from - 1)->position + 1 : 0;
    size_t end = to < code->count ? code->items[to].position : unit->tokens.count;
    return tokens_contain(&unit->tokens, first, end, words);
}
