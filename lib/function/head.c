/* A type is read by going once through its words, in any order, and noting what each says: a
 * base type, a qualifier, an address space or a level of pointer. When a word is one of the
 * source's own typedefs, that typedef's words are read in its place. So `typedef unsigned word;`
 * makes `word` the same as `uint`, and the result can be compared with an element type by name. */
#include "function/head.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

enum { MAX_ALIAS_DEPTH = 64 };

/* What the words of a declaration have said so far. */
typedef struct {
    char base[SPELLING_CAPACITY]; /* the type's name, unless it is spelt in integer keywords */
    const char *integer;          /* "char", "short", "int" or "long" */
    bool is_unsigned, is_const, is_volatile, is_unreadable;
    passing space; /* BY_VALUE until an address space is named */
    int pointers;  /* levels of * and [] */
} type_parts;

typedef struct {
    const translation_unit *unit;
    const char *suffix;
} reader;

static void read_integer_word(const token *word, type_parts *read)
{
    static const char *const widths[] = {"char", "short", "long"};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (token_is(word, widths[i]))
            read->integer = widths[i];
    if (!read->integer)
        read->integer = "int";
    read->is_unsigned |= token_is(word, "unsigned");
}

static void read_specifiers(const reader *in, size_t from, size_t to, int depth, type_parts *read);

/* Whether a typedef is only another name for a type that we can read. One of an array, or one
 * that defines a struct, counts as a type of its own. One of an enum stands for int. */
static bool is_alias(const token_list *code, const declaration *of)
{
    return of->kind == KIND_TYPEDEF && of->end == of->name_index + 1 &&
           (!tokens_contain(code, of->start, of->specifiers_end, "{ (") ||
            tokens_find(code, of->start, of->specifiers_end, "enum") < of->specifiers_end);
}

/* Reads the name at index `at`. `keyword` is "struct " or "union " if it is a tag, and else
 * empty. */
static void read_type_name(const reader *in, const char *keyword, size_t at, int depth,
                           type_parts *read)
{
    const token *name = &in->unit->code.items[at];
    bool is_tag = *keyword != '\0';
    declaration_list found = unit_lookup(in->unit, name, is_tag);
    const declaration *first = found.count > 0 ? found.items[0] : NULL;
    /* A tag may be used before its definition. Any other name then means a registered type. */
    bool is_own = first && (is_tag || first->name_index < at);
    if (is_own && is_alias(&in->unit->code, first) && depth < MAX_ALIAS_DEPTH) {
        type_parts aliased = {0};
        read_specifiers(in, first->start, first->specifiers_end, depth + 1, &aliased);
        read_specifiers(in, first->declarator, first->name_index, MAX_ALIAS_DEPTH, &aliased);
        /* Qualifiers before the typedef of a pointer apply to that pointer, not to its target. */
        if (aliased.pointers == 0) {
            aliased.is_const |= read->is_const;
            aliased.is_volatile |= read->is_volatile;
            if (aliased.space == BY_VALUE)
                aliased.space = read->space;
        }
        *read = aliased;
    } else {
        /* The longest name is that of a typed window, which is one word: see window_types.h. */
        (void)snprintf(read->base, sizeof read->base, "%s%.*s%.16s", keyword,
                       (int)min_of(name->length, NAME_CAPACITY + sizeof "skl_window()"),
                       name->start, is_own ? in->suffix : "");
    }
}

static void read_specifiers(const reader *in, size_t from, size_t to, int depth, type_parts *read)
{
    const token_list *code = &in->unit->code;
    for (size_t at = from; at < to; at++) {
        const token *here = &code->items[at];
        bool qualifies_target = read->pointers == 0; /* after a *, it would qualify the pointer */
        if (token_in(here, "* [")) {
            read->pointers++;
            if (token_is(here, "["))
                at = tokens_skip_brackets(code, at) - 1;
        } else if (token_in(here, "{ kernel_exec __kernel_exec")) {
            at = tokens_skip_brackets(code, at) - 1;
        } else if (token_in(here, "typeof __typeof __typeof__")) {
            read->is_unreadable = true;
        } else if (token_in(here, "const __const")) {
            read->is_const |= qualifies_target;
        } else if (token_is(here, "volatile")) {
            read->is_volatile |= qualifies_target;
        } else if (qualifies_target && token_in(here, "global __global")) {
            read->space = GLOBAL_POINTER;
        } else if (qualifies_target && token_in(here, "constant __constant")) {
            read->space = CONSTANT_POINTER;
        } else if (qualifies_target && token_in(here, "local __local")) {
            read->space = LOCAL_POINTER;
        } else if (token_in(here, "char short int long signed unsigned enum")) {
            read_integer_word(here, read);
        } else if (token_in(here, "struct union") && at + 1 < to) {
            read_type_name(in, token_is(here, "union") ? "union " : "struct ", ++at, depth, read);
        } else if (here->is_word && !read->base[0] && !read->integer &&
                   (!token_is_specifier(here) ||
                    token_in(here, "void bool _Bool float double half"))) {
            read_type_name(in, "", at, depth, read);
        }
    }
}

/* Writes a range of the code for a message, as far as it fits in SPELLING_CAPACITY. */
static void spell(const token_list *code, size_t from, size_t to, char *spelling)
{
    size_t length = 0;
    for (size_t at = from; at < to && length + code->items[at].length + 2 < SPELLING_CAPACITY;
         at++) {
        const token *here = &code->items[at];
        if (at > from && here[-1].is_word && !token_in(here, "[ ]"))
            spelling[length++] = ' ';
        memcpy(spelling + length, here->start, here->length);
        length += here->length;
    }
    spelling[length] = '\0';
}

static declared_type read_type(const reader *in, size_t from, size_t to)
{
    type_parts read = {0};
    read_specifiers(in, from, to, 0, &read);
    declared_type type = {.is_const = read.is_const || read.space == CONSTANT_POINTER,
                          .is_volatile = read.is_volatile};
    spell(&in->unit->code, from, to, type.declared);
    if (read.is_unreadable)
        return type;
    if (read.base[0])
        memcpy(type.type, read.base, sizeof type.type);
    else if (read.integer)
        (void)snprintf(type.type, sizeof type.type, "%s%s", read.is_unsigned ? "u" : "",
                       read.integer);
    if (read.pointers == 0)
        type.passed = BY_VALUE;
    else if (read.pointers == 1 && read.space != BY_VALUE)
        type.passed = read.space;
    else
        type.passed = OTHER_POINTER;
    return type;
}

/* The scope's suffix is not known yet. A stand-in keeps a type of the source's own from being
 * taken for a registered one with the same name. */
declared_type head_type(const translation_unit *unit, size_t from, size_t to)
{
    return read_type(&(reader){unit, "'"}, from, to);
}

declared_type head_result(const translation_unit *unit, const declaration *function,
                          const char *suffix)
{
    return read_type(&(reader){unit, suffix}, function->start, function->name_index);
}

size_t head_parameters(const translation_unit *unit, const declaration *function,
                       const char *suffix, declared_type *parameters, size_t capacity)
{
    assert(function->kind == KIND_FUNCTION);
    const token_list *code = &unit->code;
    size_t from = function->parameters + 1, count = 0;
    size_t close = tokens_skip_brackets(code, function->parameters) - 1;
    if (from + 1 == close && token_is(&code->items[from], "void"))
        return 0;
    for (size_t end; from < close; from = end + 1, count++) {
        end = tokens_find(code, from, close, ",");
        if (count < capacity)
            parameters[count] = read_type(&(reader){unit, suffix}, from, end);
    }
    return count;
}

bool head_is_kernel(const translation_unit *unit, const declaration *function)
{
    return tokens_contain(&unit->code, function->start, function->name_index,
                          "kernel __kernel kernel_exec __kernel_exec");
}
