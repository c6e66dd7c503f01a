/* Compiled alone, `step` means the built-in overloads together with the source's own, which replace
 * any with the same parameters. Defining those under that name would change it for the other
 * sources and the template too. So the scoped name gets the whole set: the source's own, and a
 * forwarding function for each built-in one that they do not replace. The compiler then chooses
 * among the same candidates as it would alone. */
#include "function/overloads.h"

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
        declared_type own[MOST_BUILT_IN_PARAMETERS];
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
    if (next->extension)
        text_format(to, "#ifdef %s\n", next->extension);
    if (replacement) {
        text_format(to, "static %s", head_result(set->unit, replacement, set->suffix).type);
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
    text_add(to, next->extension ? "#endif\n" : "");
}

/* Only such a function could take a call that was meant for a built-in one. */
static bool takes_only_built_in_types(const overload_set *set, const declaration *function)
{
    declared_type own[MOST_BUILT_IN_PARAMETERS];
    size_t count = head_parameters(set->unit, function, set->suffix, own, MOST_BUILT_IN_PARAMETERS);
    for (size_t i = 0; i < count && i < MOST_BUILT_IN_PARAMETERS; i++)
        if (!built_in_type(&own[i]))
            return false;
    return true;
}

skl_status overloads_join(const translation_unit *unit, const declaration *const *run, size_t count,
                          const char *suffix, overloading *how, text *to)
{
    overload_set set = {unit, run, count, suffix, false, {0}};
    const declaration *marked = NULL, *ambiguous = NULL;
    *how = HIDES_BUILT_INS;
    for (size_t i = 0; i < count; i++) {
        if (run[i]->kind != A_FUNCTION || head_is_kernel(unit, run[i]))
            return SKL_OK;
        if (unit_has_attribute(unit, run[i]->start, run[i]->initializer,
                               "overloadable __overloadable__")) {
            marked = run[i];
            ambiguous = takes_only_built_in_types(&set, marked) ? marked : ambiguous;
        }
    }
    text_add(&set.written, "#line 1 \"built-in overloads\"\n");
    bool is_listed = built_in_overloads(run[0]->name, write_overload, &set);
    /* An unmarked function cannot replace a built-in one, so it can only be meant to hide it. */
    if (is_listed && (marked || !set.replaces_any)) {
        *how = marked ? JOINS_BUILT_INS : JOINS_UNMARKED;
        text_join(to, &set.written);
    }
    text_free(&set.written);
    if (!is_listed && ambiguous)
        return token_error(ambiguous->name,
                           "calls of this overload cannot be told from those of the built-in %.*s; "
                           "give it another name",
                           SPELLING(ambiguous->name));
    return SKL_OK;
}
