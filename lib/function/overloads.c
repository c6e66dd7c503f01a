/* Suppose that a source defines its own `step`. Compiled alone, a call of `step` would choose
 * among the source's overloads and the built-in ones, and the source's would replace any with
 * the same parameters. But scope.c renames it to step_skl..., so that it does not change `step`
 * for the other sources and the template, and the new name has no built-in overloads.
 *
 * So we give the new name the whole set. For each built-in overload that the source does not
 * replace, we write a forwarding function of this kind:
 *
 *     SKL_INLINE __typeof__(step(*(float *)0, *(float *)0)) __attribute__((overloadable))
 *     step_skl...(float skl_0, float skl_1) { return step(skl_0, skl_1); }
 *
 * The compiler then chooses among the same candidates as it would alone. */
#include "function/overloads.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "function/built_ins.h"
#include "function/element_type.h"

typedef struct {
    const translation_unit *unit;
    declaration_list functions; /* the source's own */
    const char *suffix;
    bool replaces_any; /* one of them has the parameters of a built-in overload */
    text written;
} overload_set;

static const element_type *built_in_type(const declared_type *of)
{
    return type_find_from(NULL, strcmp(of->type, "size_t") == 0 ? "ulong" : of->type);
}

static bool same_parameter(const declared_type *a, const declared_type *b)
{
    return built_in_type(a) == built_in_type(b) && a->passed == b->passed &&
           (a->passed == BY_VALUE ||
            (a->is_const == b->is_const && a->is_volatile == b->is_volatile));
}

/* The source's definition that has the same parameters as `wanted`, or NULL. */
static const declaration *find_replacement(const overload_set *set, const overload *wanted)
{
    assert(wanted->count <= MAX_BUILT_IN_PARAMETERS);
    for (size_t i = 0; i < set->functions.count; i++) {
        const declaration *function = set->functions.items[i];
        declared_type own[MAX_BUILT_IN_PARAMETERS];
        bool is_same = function->body && head_parameters(set->unit, function, set->suffix, own,
                                                         wanted->count) == wanted->count;
        for (size_t k = 0; is_same && k < wanted->count; k++)
            is_same = same_parameter(&own[k], &wanted->parameters[k]);
        if (is_same)
            return function;
    }
    return NULL;
}

/* Writes each parameter as `before`, its type, `after` and, if it is named, its name. */
static void write_parameters(const overload *of, const char *before, const char *after,
                             bool is_named, text *to)
{
    static const char *const spaces[] = {[BY_VALUE] = "",
                                         [GLOBAL_POINTER] = "__global ",
                                         [CONSTANT_POINTER] = "__constant ",
                                         [LOCAL_POINTER] = "__local ",
                                         [OTHER_POINTER] = ""};
    for (size_t i = 0; i < of->count; i++) {
        const declared_type *type = &of->parameters[i];
        text_format(to, "%s%s%s%s%s%s%s%s", i > 0 ? ", " : "", before,
                    type->is_const ? "const " : "", type->is_volatile ? "volatile " : "",
                    spaces[type->passed], type->type, type->passed == BY_VALUE ? "" : " *", after);
        if (is_named)
            text_format(to, " skl_%zu", i);
    }
}

/* Writes the name and parameters that a prototype and a forwarding function have in common. */
static void write_declarator(overload_set *set, const overload *of)
{
    text_format(&set->written, " __attribute__((overloadable)) %.*s%s(",
                SPELLING(set->functions.items[0]->name), set->suffix);
    write_parameters(of, "", "", true, &set->written);
    text_add(&set->written, ")");
}

static void write_forwarding_function(overload_set *set, const overload *built_in)
{
    const token *name = set->functions.items[0]->name;
    text *to = &set->written;
    text_format(to, "SKL_INLINE __typeof__(%.*s(", SPELLING(name));
    write_parameters(built_in, "*(", " *)0", false, to);
    text_add(to, "))");
    write_declarator(set, built_in);
    text_format(to, " { return %.*s(", SPELLING(name));
    for (size_t i = 0; i < built_in->count; i++)
        text_format(to, "%sskl_%zu", i > 0 ? ", " : "", i);
    text_add(to, "); }\n");
}

/* Handles one built-in overload. If the source replaces it, the replacement gets a prototype,
 * since even the calls before its definition must reach it. */
static void write_overload(void *subject, const overload *built_in)
{
    overload_set *set = subject;
    const declaration *replacement = find_replacement(set, built_in);
    text *to = &set->written;
    declared_type result = {0};
    if (replacement) {
        set->replaces_any = true;
        result = head_result(set->unit, replacement, set->suffix);
        if (!built_in_type(&result) && strcmp(result.type, "void") != 0)
            return; /* its result may be of a type that the source has yet to declare */
    }
    if (built_in->condition)
        text_format(to, "#if %s\n", built_in->condition);
    if (replacement) {
        text_format(to, "static %s", result.type);
        write_declarator(set, built_in);
        text_add(to, ";\n");
    } else {
        write_forwarding_function(set, built_in);
    }
    if (built_in->condition)
        text_add(to, "#endif\n");
}

/* For a built-in function whose overloads built_ins.c does not list. They cannot be forwarded,
 * so the source's own hide them. A call that is meant for a hidden one must not have its
 * argument silently converted to fit the source's. The hidden ones differ in their first
 * parameter. So if that is a number, each other type of number gets a declaration that makes
 * such a call an error. */
static void refuse_conversions(overload_set *set, const declaration *function)
{
    overload other = {0};
    other.count = head_parameters(set->unit, function, set->suffix, other.parameters,
                                  MAX_BUILT_IN_PARAMETERS);
    if (other.count == 0 || other.count > MAX_BUILT_IN_PARAMETERS)
        return;
    for (size_t i = 0; i < other.count; i++)
        if (!built_in_type(&other.parameters[i]))
            return;
    declared_type *first = &other.parameters[0];
    if (first->passed != BY_VALUE || built_in_type(first)->number == NO_NUMBER)
        return;
    const token *name = function->name;
    for (size_t i = 0; type_built_in(i); i++) {
        (void)snprintf(first->type, sizeof first->type, "%s", type_built_in(i)->name);
        if (type_built_in(i)->number == NO_NUMBER || mentions_word("double half", first->type) ||
            find_replacement(set, &other))
            continue;
        text_format(&set->written,
                    "void __attribute__((overloadable, unavailable(\"the source's overloads hide "
                    "the built-in ones; cast the argument, or give them another name\"))) %.*s%s(",
                    SPELLING(name), set->suffix);
        write_parameters(&other, "", "", false, &set->written);
        text_add(&set->written, ");\n");
    }
}

/* Whether a function has the attribute itself, or gets it from a `#pragma clang attribute push`
 * that has not been popped yet. */
static bool is_overloadable(const translation_unit *unit, const declaration *function)
{
    size_t depth = 0;         /* of the pushes that are open */
    size_t marking_depth = 0; /* of the outermost one that has the attribute; 0 if none has */
    for (size_t at = 0; at < function->name->position; at++) {
        const token *here = &unit->tokens.items[at];
        if (!here->is_pragma || !token_starts_with(here, "clang attribute"))
            continue;
        if (mentions_word(here->start, "push"))
            depth++;
        if (depth > 0 && mentions_word(here->start, "pop"))
            depth--;
        if (marking_depth > depth)
            marking_depth = 0;
        if (marking_depth == 0 && mentions_word(here->start, "overloadable"))
            marking_depth = depth;
    }
    return marking_depth > 0 || unit_contains(unit, function->start, function->initializer,
                                              "overloadable __overloadable__");
}

skl_status overloads_join(const translation_unit *unit, declaration_list functions,
                          const char *suffix, overloading *how, text *to)
{
    assert(functions.count > 0);
    overload_set set = {.unit = unit, .functions = functions, .suffix = suffix};
    size_t marked = 0; /* as overloadable */
    *how = HIDES_BUILT_INS;
    for (size_t i = 0; i < functions.count; i++) {
        if (functions.items[i]->kind != KIND_FUNCTION || head_is_kernel(unit, functions.items[i]))
            return SKL_OK;
        if (is_overloadable(unit, functions.items[i]))
            marked++;
    }
    text_add(&set.written, "#line 1 \"built-in overloads\"\n");
    bool is_listed = built_in_overloads(functions.items[0]->name, write_overload, &set);
    if (!is_listed) {
        if (marked == functions.count)
            for (size_t i = 0; i < functions.count; i++)
                refuse_conversions(&set, functions.items[i]);
    } else if (marked > 0) {
        *how = JOINS_BUILT_INS;
    } else if (!set.replaces_any) {
        *how = JOINS_UNMARKED;
    } else {
        /* Without the attribute, a function cannot replace a built-in overload. One that has the
         * same parameters must be meant to hide the name, and needs no forwarding functions. */
        text_free(&set.written);
        return SKL_OK;
    }
    text_join(to, &set.written);
    text_free(&set.written);
    return text_status(to);
}
