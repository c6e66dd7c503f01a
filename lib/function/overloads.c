/* Compiled alone, `step` means the built-in overloads together with the source's own, which replace
 * any with the same parameters. Defining those under that name would change it for the other
 * sources and the template too. So the scoped name gets the whole set: the source's own, and a
 * forwarding function for each built-in one that they do not replace. The compiler then chooses
 * among the same candidates as it would alone. */
#include "function/overloads.h"

#include <stdio.h>
#include <string.h>

#include "function/built_ins.h"
#include "function/element_type.h"

typedef struct {
    const translation_unit *unit;
    const declaration *const *run;
    size_t count;
    const char *suffix;
    bool replaces_any;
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

static const declaration *find_replacement(const overload_set *set, const overload *wanted)
{
    for (size_t i = 0; i < set->count; i++) {
        declared_type own[MAX_BUILT_IN_PARAMETERS];
        bool is_same = set->run[i]->body && head_parameters(set->unit, set->run[i], set->suffix,
                                                            own, wanted->count) == wanted->count;
        for (size_t k = 0; is_same && k < wanted->count; k++)
            is_same = same_parameter(&own[k], &wanted->parameters[k]);
        if (is_same)
            return set->run[i];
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

/* A replacement is declared here, since even the calls before its definition reach it. */
static void write_overload(void *subject, const overload *next)
{
    overload_set *set = subject;
    const token *name = set->run[0]->name;
    const declaration *replacement = find_replacement(set, next);
    text *to = &set->written;
    set->replaces_any |= replacement != NULL;
    declared_type result = {0};
    if (replacement) {
        result = head_result(set->unit, replacement, set->suffix);
        if (!built_in_type(&result) && strcmp(result.type, "void") != 0)
            return; /* its result may be of a type that the source has yet to declare */
    }
    if (next->condition)
        text_format(to, "#if %s\n", next->condition);
    if (replacement) {
        text_format(to, "static %s", result.type);
    } else {
        text_format(to, "SKL_INLINE __typeof__(%.*s(", SPELLING(name));
        write_parameters(next, "*(", " *)0", false, to);
        text_add(to, "))");
    }
    text_format(to, " __attribute__((overloadable)) %.*s%s(", SPELLING(name), set->suffix);
    write_parameters(next, "", "", true, to);
    text_format(to, replacement ? ");\n" : ") { return %.*s(", SPELLING(name));
    for (size_t i = 0; !replacement && i < next->count; i++)
        text_format(to, "skl_%zu%s", i, i + 1 < next->count ? ", " : "); }\n");
    text_add(to, next->condition ? "#endif\n" : "");
}

/* The overloads of some built-in functions are not listed, so they cannot be forwarded, and the
 * source's own hide them. A call that is meant for one of those must not be converted to fit the
 * source's. They differ in their first parameter, so where that is a number, each other type of
 * number gets a declaration that makes such a call an error. */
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

/* `#pragma clang attribute push` marks all functions up to its pop. */
static bool is_overloadable(const translation_unit *unit, const declaration *function)
{
    size_t depth = 0, marking_depth = 0;
    for (size_t at = 0; at < function->name->position; at++) {
        const token *here = &unit->tokens.items[at];
        if (!here->is_pragma || !token_starts_with(here, "clang attribute"))
            continue;
        depth += mentions_word(here->start, "push");
        depth -= depth > 0 && mentions_word(here->start, "pop");
        if (marking_depth > depth)
            marking_depth = 0;
        if (marking_depth == 0 && mentions_word(here->start, "overloadable"))
            marking_depth = depth;
    }
    return marking_depth > 0 || unit_has_attribute(unit, function->start, function->initializer,
                                                   "overloadable __overloadable__");
}

skl_status overloads_join(const translation_unit *unit, const declaration *const *run, size_t count,
                          const char *suffix, overloading *how, text *to)
{
    overload_set set = {unit, run, count, suffix, false, {0}};
    size_t marked = 0;
    *how = HIDES_BUILT_INS;
    for (size_t i = 0; i < count; i++) {
        if (run[i]->kind != A_FUNCTION || head_is_kernel(unit, run[i]))
            return SKL_OK;
        marked += is_overloadable(unit, run[i]);
    }
    text_add(&set.written, "#line 1 \"built-in overloads\"\n");
    if (!built_in_overloads(run[0]->name, write_overload, &set)) {
        for (size_t i = 0; i < count && marked == count; i++)
            refuse_conversions(&set, run[i]);
        text_join(to, &set.written);
    } else if (marked > 0 || !set.replaces_any) {
        /* An unmarked function cannot replace a built-in one, so one that would is meant to hide.
         */
        *how = marked > 0 ? JOINS_BUILT_INS : JOINS_UNMARKED;
        text_join(to, &set.written);
    }
    text_free(&set.written);
    return text_status(to);
}
