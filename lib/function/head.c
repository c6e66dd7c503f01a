#include "function/head.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

enum { DEEPEST_ALIAS = 64 };

/* What the words of a declaration have said so far. */
typedef struct {
    char base[SPELLING_CAPACITY];
    const char *integer; /* "char", "short", "int" or "long" */
    bool is_unsigned, is_const, is_volatile, is_unreadable;
    passing space;
    int pointers;
} specifiers;

typedef struct {
    const translation_unit *unit;
    const char *suffix;
} reader;

static void read_integer_word(const token *word, specifiers *read)
{
    static const char *const widths[] = {"char", "short", "long"};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (token_is(word, widths[i]))
            read->integer = widths[i];
    if (!read->integer)
        read->integer = "int";
    read->is_unsigned |= token_is(word, "unsigned");
}

static void read_specifiers(const reader *in, size_t from, size_t to, int depth, specifiers *read);

/* A typedef is only another name, unless it defines a struct or has brackets in its type. */
static bool is_alias(const token_list *code, const declaration *of)
{
    return of->kind == A_TYPEDEF && of->end == of->at + 1 &&
           (!tokens_contain(code, of->start, of->specifiers_end, "{ (") ||
            tokens_find(code, of->start, of->specifiers_end, "enum") < of->specifiers_end);
}

static void read_type_name(const reader *in, const char *tag, size_t at, int depth,
                           specifiers *read)
{
    const token *name = &in->unit->code.items[at];
    const declaration *const *run;
    bool is_own = unit_lookup(in->unit, name, *tag, &run) > 0 && (*tag || run[0]->at < at);
    if (is_own && is_alias(&in->unit->code, run[0]) && depth < DEEPEST_ALIAS) {
        specifiers aliased = {0};
        read_specifiers(in, run[0]->start, run[0]->specifiers_end, depth + 1, &aliased);
        read_specifiers(in, run[0]->declarator, run[0]->at, DEEPEST_ALIAS, &aliased);
        if (aliased.pointers == 0) {
            aliased.is_const |= read->is_const;
            aliased.is_volatile |= read->is_volatile;
            aliased.space = aliased.space != BY_VALUE ? aliased.space : read->space;
        }
        *read = aliased;
    } else {
        (void)snprintf(read->base, sizeof read->base, "%s%.*s%.16s", tag,
                       (int)min_of(name->length, NAME_CAPACITY + sizeof "skl_window()"),
                       name->start, is_own ? in->suffix : "");
    }
}

static void read_specifiers(const reader *in, size_t from, size_t to, int depth, specifiers *read)
{
    const token_list *code = &in->unit->code;
    for (size_t at = from; at < to; at++) {
        const token *here = &code->items[at];
        bool qualifies_target = read->pointers == 0;
        if (token_in(here, "* [")) {
            read->pointers++;
            at = token_is(here, "*") ? at : tokens_skip_brackets(code, at) - 1;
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
    specifiers read = {0};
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
    type.passed = read.pointers == 0                             ? BY_VALUE
                  : read.pointers == 1 && read.space != BY_VALUE ? read.space
                                                                 : OTHER_POINTER;
    return type;
}

/* The mark keeps a type of the source's own from being taken for a registered one. */
declared_type head_type(const translation_unit *unit, size_t from, size_t to)
{
    return read_type(&(reader){unit, "'"}, from, to);
}

declared_type head_result(const translation_unit *unit, const declaration *function,
                          const char *suffix)
{
    return read_type(&(reader){unit, suffix}, function->start, function->at);
}

size_t head_parameters(const translation_unit *unit, const declaration *function,
                       const char *suffix, declared_type *parameters, size_t room)
{
    const token_list *code = &unit->code;
    size_t from = function->parameters + 1, count = 0;
    size_t close = tokens_skip_brackets(code, function->parameters) - 1;
    if (from + 1 == close && token_is(&code->items[from], "void"))
        return 0;
    for (size_t end; from < close; from = end + 1, count++) {
        end = tokens_find(code, from, close, ",");
        if (count < room)
            parameters[count] = read_type(&(reader){unit, suffix}, from, end);
    }
    return count;
}

bool head_is_kernel(const translation_unit *unit, const declaration *function)
{
    return tokens_contain(&unit->code, function->start, function->at,
                          "kernel __kernel kernel_exec __kernel_exec");
}
