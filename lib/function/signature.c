#include "function/signature.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "function/preprocess.h"
#include "function/scope.h"

enum { DEEPEST_ALIAS = 64 };

/* What the words of a declaration have said so far. */
typedef struct {
    char base[SPELLING_CAPACITY];
    const char *integer; /* "char", "short", "int" or "long" */
    bool is_unsigned, is_const;
    passing space;
    int pointers;
} specifiers;

static bool has_type(const specifiers *read)
{
    return read->base[0] || read->integer;
}

static void read_integer_word(const token *word, specifiers *read)
{
    static const char *const widths[] = {"char", "short", "long"};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        if (token_is(word, widths[i]))
            read->integer = widths[i];
    if (!read->integer)
        read->integer = "int";
    read->is_unsigned |= token_is(word, "unsigned");
}

static void read_specifiers(const scope *in, size_t from, size_t to, int depth, specifiers *read);

static void read_type_name(const scope *in, const token *tag_word, size_t at, int depth,
                           specifiers *read)
{
    const token *name = &in->code->items[at];
    const declaration *own = declarations_lookup(in->names, name);
    own = own && own->at < at ? own : NULL;
    if ((tag_word && token_is(tag_word, "enum")) || (!tag_word && own && own->is_enum_type)) {
        read->integer = "int";
    } else if (!tag_word && own && own->is_alias && depth < DEEPEST_ALIAS) {
        specifiers aliased = {0};
        read_specifiers(in, own->start, own->shared_end, depth + 1, &aliased);
        read_specifiers(in, own->own_start, own->at, DEEPEST_ALIAS, &aliased);
        if (aliased.pointers == 0) {
            aliased.is_const |= read->is_const;
            aliased.space = aliased.space != BY_VALUE ? aliased.space : read->space;
        }
        *read = aliased;
    } else {
        const char *tag = !tag_word ? "" : token_is(tag_word, "union") ? "union " : "struct ";
        (void)snprintf(read->base, sizeof read->base, "%s%.*s%.16s", tag,
                       (int)(name->length < NAME_CAPACITY ? name->length : NAME_CAPACITY),
                       name->start, own ? in->suffix : "");
    }
}

static void read_specifiers(const scope *in, size_t from, size_t to, int depth, specifiers *read)
{
    for (size_t at = from; at < to; at++) {
        const token *here = &in->code->items[at];
        bool qualifies_target = read->pointers == 0;
        if (token_in(here, "* [ (")) {
            read->pointers++;
            at = token_is(here, "*") ? at : tokens_skip_brackets(in->code, at) - 1;
        } else if (token_is(here, "const")) {
            read->is_const |= qualifies_target;
        } else if (qualifies_target && token_in(here, "global __global")) {
            read->space = GLOBAL_POINTER;
        } else if (qualifies_target && token_in(here, "constant __constant")) {
            read->space = CONSTANT_POINTER;
        } else if (qualifies_target && token_in(here, "local __local")) {
            read->space = LOCAL_POINTER;
        } else if (token_in(here, "char short int long signed unsigned")) {
            read_integer_word(here, read);
        } else if (token_in(here, "struct union enum") && at + 1 < to) {
            read_type_name(in, here, ++at, depth, read);
        } else if (here->is_word && !has_type(read) &&
                   (!token_is_keyword(here) || token_in(here, "void bool float double half"))) {
            read_type_name(in, NULL, at, depth, read);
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

static skl_status read_type(const scope *in, size_t from, size_t to, declared_type *type)
{
    specifiers read = {0};
    read_specifiers(in, from, to, 0, &read);
    spell(in->code, from, to, type->declared);
    if (!has_type(&read))
        return FAIL(SKL_ERR_BUILD,
                    "cannot read a type in \"%s\" in the last function's head; a macro with "
                    "arguments cannot give one, so use a typedef",
                    type->declared);
    if (read.base[0])
        memcpy(type->type, read.base, sizeof type->type);
    else
        (void)snprintf(type->type, sizeof type->type, "%s%s", read.is_unsigned ? "u" : "",
                       read.integer);
    type->passed = read.pointers == 0                             ? BY_VALUE
                   : read.pointers == 1 && read.space != BY_VALUE ? read.space
                                                                  : OTHER_POINTER;
    type->is_const = read.is_const || read.space == CONSTANT_POINTER;
    return SKL_OK;
}

static skl_status read_parameters(const scope *in, const declaration *function, signature *read)
{
    const token_list *code = in->code;
    size_t from = function->at + 2, end = function->body - 1;
    bool none = from >= end || (from + 1 == end && token_is(&code->items[from], "void"));
    size_t capacity = 0;
    for (size_t at = from; at <= end && !none; at++) {
        if (at < end && token_in(&code->items[at], "( [ {"))
            at = tokens_skip_brackets(code, at) - 1;
        else if (at == end || token_is(&code->items[at], ",")) {
            if (read->count == MOST_PARAMETERS)
                return FAIL(SKL_ERR_ARGUMENT, "\"%s\" has more than %d parameters", read->name,
                            MOST_PARAMETERS);
            TRY(RESERVE(read->parameters, (size_t)read->count, capacity));
            TRY(read_type(in, from, at, &read->parameters[read->count++]));
            from = at + 1;
        }
    }
    return SKL_OK;
}

static void read_traits(const scope *in, const declaration *function, signature *read)
{
    const token_list *code = in->code;
    for (size_t at = function->start; at < function->at; at++)
        read->is_kernel |= token_in(&code->items[at], "kernel __kernel");
    bool after_local = false;
    for (size_t at = function->body; at < function->end; at++) {
        const token *here = &code->items[at];
        read->declares_local |= after_local && token_in(here, "; [ ,");
        after_local =
            token_in(here, "local __local") || (after_local && !token_in(here, "* ; [ , = ( )"));
    }
    for (size_t at = 0; at < in->tokens->count; at++) {
        read->has_loops |= token_in(&in->tokens->items[at], "for while goto");
        read->asks_ids |= token_in(&in->tokens->items[at],
                                   "get_global_id get_local_id get_group_id get_local_size "
                                   "get_global_size get_num_groups");
    }
}

static skl_status read_last_function(scope *in, const char *identity, signature *read)
{
    const declaration *function = NULL;
    for (size_t i = 0; i < in->names->count; i++)
        function = in->names->items[i].body > 0 ? &in->names->items[i] : function;
    if (!function)
        return FAIL(SKL_ERR_BUILD, "the source defines no function (one whose head comes from a "
                                   "macro with arguments can only be a helper)");
    if (function->name->length >= NAME_CAPACITY)
        return FAIL(SKL_ERR_ARGUMENT, "the function's name is longer than %d characters",
                    NAME_CAPACITY - 1);
    memcpy(read->name, function->name->start, function->name->length);
    TRY(read_type(in, function->start, function->at, &read->result));
    TRY(read_parameters(in, function, read));
    read_traits(in, function, read);

    /* A window stays in registers only if no call is left. */
    in->inline_all = read->count > 0 && strcmp(read->parameters[0].type, "skl_window") == 0;
    scope_open(in, &read->scoped);
    if (identity) {
        text_format(&read->scoped, "#line 1 \"identity\"\n%s skl_identity%s(void) { return ",
                    read->result.type, in->suffix);
        TRY(scope_write_expression(in, identity, &read->scoped));
        text_add(&read->scoped, "; }\n");
    }
    scope_close(in, &read->scoped);
    return text_status(&read->scoped);
}

skl_status signature_read(const char *source, const char *identity, const char *suffix,
                          const uint64_t *regions, signature *read)
{
    *read = (signature){0};
    token_list tokens, code = {0};
    declaration_list names = {0};
    skl_status status = tokens_read(source, &tokens);
    THEN(status, preprocess(&tokens, regions, &code));
    THEN(status, declarations_find(&code, &names));
    THEN(status, read_last_function(&(scope){source, &tokens, &code, &names, suffix, false},
                                    identity, read));
    free(names.items);
    free(code.items);
    free(tokens.items);
    return status;
}

void signature_free(signature *read)
{
    free(read->parameters);
    text_free(&read->scoped);
    *read = (signature){0};
}
