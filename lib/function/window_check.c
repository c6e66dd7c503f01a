/* An expression is *type-dependent* if it holds skl_at, since its type is then unknown. We erase
 * all that such an expression demands of its operands' types. Each binary operator becomes a
 * comma, which takes operands of any type. Prefix operators, calls, casts and members are
 * dropped. Each pair of brackets ends in `, 0`, and so has the type int:
 *
 *     return convert_float2(skl_at(w, 1, 0, 0)).x * weight(k);
 *     for (;;) 0, (skl_at(w, 1, 0, 0), 0), weight(k), 0;
 *
 * The result is valid for any element type. The compiler still sees every variable and every
 * operand that is not dependent, so it finds misspelt names and wrong types there. Whatever we
 * cannot parse is left as it is, so it finds errors of syntax too.
 *
 * erase_in_body splits a function into clauses, erase_in_clause tells declarations from
 * expressions, and erase_in_expression goes from operand to operand. Tokens are never moved,
 * only given edits, so each error keeps its line. */
#include "function/window_check.h"

#include <assert.h>
#include <string.h>

#include "function/built_ins.h"

enum { MAX_DEPTH = 256 };

static const char binary_operators[] =
    ", + - * / % << >> < > <= >= == != & | ^ && || ? : = += -= /= %= <<= >>= &= |= ^= *=";
static const char prefix_operators[] = "+ - * & ! ~ ++ -- __extension__";

/* These look like calls, but may take a type as an argument. */
static const char type_operators[] = "sizeof vec_step _Alignof __*";

/* These can give the window's element type to names and statements that hold no skl_at. */
static const char type_propagators[] =
    "skl_neighbour typeof __typeof __typeof__ __auto_type _Generic";

typedef struct {
    scope *of;
    const token_list *code;
    const element_type *registered;
    int depth;
} checker;

static token_edit *edit_of(const checker *state, size_t at)
{
    assert(at < state->code->count);
    return &state->of->edits[state->code->items[at].position];
}

/* Has a range of the code written as `instead`. */
static void replace(const checker *state, size_t from, size_t to, const char *instead)
{
    for (size_t at = from; at < to && at < state->code->count; at++)
        edit_of(state, at)->instead = at == from ? instead : "";
}

static bool is_dependent(const checker *state, size_t from, size_t to)
{
    return tokens_contain(state->code, from, to, "skl_at");
}

static bool starts_operand(const token *first)
{
    char letter = *first->start;
    return first->is_word || (letter >= '0' && letter <= '9') || letter == '"' || letter == '\'' ||
           (letter == '.' && first->length > 1) || token_in(first, "( {");
}

/* Whether the function that is called at `at` exists. One of the source's own must also take as
 * many arguments as it is given. */
static bool is_callable(const checker *state, size_t at)
{
    const token_list *code = state->code;
    const token *name = &code->items[at];
    size_t close = tokens_skip_brackets(code, at + 1) - 1, given = 0;
    for (size_t next = at + 2; next < close; next = tokens_find(code, next, close, ",") + 1)
        given++;
    declaration_list own = unit_lookup(state->of->unit, name, false);
    for (size_t i = 0; i < own.count; i++)
        if (own.items[i]->kind == KIND_FUNCTION &&
            head_parameters(state->of->unit, own.items[i], "", NULL, 0) == given)
            return true;
    /* The source of a registered type may define functions too. */
    for (const element_type *type = state->registered; type; type = type->earlier)
        if (memmem(type->definition, strlen(type->definition), name->start, name->length))
            return true;
    return built_in_exists(name) || token_starts_with(name, "skl_");
}

/* Whether the parentheses from `open` to before `end` are a cast. Before an operand they must
 * be. Before a sign, as in `(a) - b`, they are taken for one if they hold a single word, start
 * with a specifier, or end in *. The caller's edit for a single word is valid either way. */
static bool may_be_cast(const checker *state, size_t open, size_t end)
{
    const token_list *code = state->code;
    const token *next = token_at(code, end), *first = token_at(code, open + 1);
    if (!first->is_word || is_dependent(state, open, end))
        return false;
    if (starts_operand(next))
        return true;
    bool is_postfix = token_in(next, "++ --") && !starts_operand(token_at(code, end + 1));
    if (!token_in(next, prefix_operators) || is_postfix)
        return false;
    return end == open + 3 || token_is_specifier(first) || token_is(&code->items[end - 2], "*");
}

/* The index after a postfix expression: a primary one with its calls, subscripts, members,
 * increments and adjacent strings. */
static size_t operand_end(const token_list *code, size_t at, size_t limit)
{
    at = token_in(&code->items[at], "( {") ? tokens_skip_brackets(code, at) : at + 1;
    while (at < limit) {
        const token *here = &code->items[at];
        if (token_in(here, "( ["))
            at = tokens_skip_brackets(code, at);
        else if (token_in(here, ". ->") && token_at(code, at + 1)->is_word)
            at += 2;
        else if (token_in(here, "++ --") || *here->start == '"')
            at++;
        else
            break;
    }
    return at;
}

static void erase_in_expression(checker *state, size_t from, size_t to);

/* Turns the brackets at `open` into parentheses of type int, with `opening` in place of the
 * first. Returns the index after them. */
static size_t erase_in_brackets(checker *state, size_t open, const char *opening)
{
    size_t end = tokens_skip_brackets(state->code, open);
    const token *close = &state->code->items[end - 1];
    bool ends_with_operand = end > open + 2 && !(token_is(close, "}") && token_is(close - 1, ","));
    erase_in_expression(state, open + 1, end - 1);
    replace(state, open, open + 1, opening);
    replace(state, end - 1, end, ends_with_operand ? ", 0)" : "0)");
    return end;
}

/* Keeps an operand's primary expression. Its members and increments are dropped, and its
 * arguments and subscripts become further operands of a comma. */
static void erase_in_operand(checker *state, size_t at, size_t end)
{
    const token_list *code = state->code;
    const token *first = &code->items[at];
    bool is_call = first->is_word && token_is(token_at(code, at + 1), "(");
    if (is_call && token_in(first, type_operators)) {
        replace(state, at, end, "0");
        return;
    }
    if (token_in(first, "( {")) {
        at = erase_in_brackets(state, at, "(");
    } else if (!is_call) {
        at++;
    } else {
        /* A call of skl_at stays, unless its own arguments are dependent. So does a call that
         * cannot be right, for the compiler to report. Any other loses its function. */
        size_t end_of_call = tokens_skip_brackets(code, at + 1);
        bool stays = token_is(first, "skl_at") ? !is_dependent(state, at + 1, end_of_call)
                                               : !is_callable(state, at);
        if (!stays)
            replace(state, at, at + 1, "0");
        at = stays ? end_of_call : at + 1;
    }
    while (at < end)
        if (token_in(&code->items[at], "( [")) {
            at = erase_in_brackets(state, at, ", (");
        } else {
            replace(state, at, at + 1, "");
            at++;
        }
}

/* Drops the cast from `open` to before `end`. A single word might be a variable in parentheses
 * after all, so it is kept under sizeof, which takes a type or a variable alike. */
static void erase_cast(const checker *state, size_t open, size_t end)
{
    const token_list *code = state->code;
    bool is_name = end == open + 3 && !token_is_specifier(&code->items[open + 1]) &&
                   !token_is(token_at(code, end), "(");
    if (is_name) {
        replace(state, open, open + 1, "sizeof(");
        replace(state, end - 1, end, "),");
    } else {
        replace(state, open, end, "");
    }
}

/* Turns the binary operator at `at` into a comma, and returns the index after it. GNU C's `?:`
 * counts as one operator. */
static size_t erase_operator(const checker *state, size_t at)
{
    const token_list *code = state->code;
    bool has_no_middle = token_is(&code->items[at], "?") && token_is(token_at(code, at + 1), ":");
    size_t end = has_no_middle ? at + 2 : at + 1;
    replace(state, at, end, ",");
    return end;
}

/* Each round of the loop stands where an operand is expected. It takes a designator, a prefix
 * operator, a cast, or the operand with the binary operator after it. It stops at an error of
 * syntax, which the compiler then reports. */
static void erase_in_expression(checker *state, size_t from, size_t to)
{
    const token_list *code = state->code;
    if (state->depth == MAX_DEPTH) {
        replace(state, from, to, "0");
        return;
    }
    state->depth++;
    /* What follows a cast may be the list of a vector or a struct, which is no value by itself. */
    bool follows_cast = false;
    for (size_t at = from, end; at < to; at = end) {
        const token *here = &code->items[at];
        end = token_is(here, "(") ? tokens_skip_brackets(code, at) : at + 1;
        if (token_in(here, ". [")) { /* a designator in an initializer */
            end = tokens_find(code, at, to, "=") + 1;
            replace(state, at, end, "");
        } else if (token_in(here, prefix_operators) ||
                   (token_is(here, "sizeof") && !token_is(token_at(code, end), "("))) {
            replace(state, at, end, "");
        } else if (token_is(here, "(") && may_be_cast(state, at, end)) {
            erase_cast(state, at, end);
            follows_cast = true;
        } else if (starts_operand(here)) {
            end = operand_end(code, at, to);
            if (follows_cast || token_is(here, "{") || is_dependent(state, at, end))
                erase_in_operand(state, at, end);
            follows_cast = false;
            if (end >= to || !token_in(&code->items[end], binary_operators))
                break;
            end = erase_operator(state, end);
        } else {
            break;
        }
        assert(end > at);
    }
    state->depth--;
}

/* A dependent initializer need not suit its variable once its types are erased. So it moves into
 * the length of a dummy array: `float2 a = E` becomes `float2 a, skl_initializer7[sizeof(E,
 * 0)]`. */
static skl_status erase_in_declaration(checker *state, size_t from, size_t to)
{
    const token_list *code = state->code;
    for (declaration next = declaration_first(code, from); next.end <= to;
         next = declaration_next(code, &next)) {
        if (is_dependent(state, next.initializer, next.end)) {
            text array = {0};
            text_format(&array, ", skl_initializer%zu[sizeof(", next.initializer);
            RETURN_IF_ERROR(pool_keep_text(state->of->memory, &array,
                                           &edit_of(state, next.initializer)->instead));
            erase_in_expression(state, next.initializer + 1, next.end);
            edit_of(state, next.end - 1)->after = ", 0)]";
            /* An array that took its length from the initializer needs another. */
            if (token_is(token_at(code, next.name_index + 1), "[") &&
                token_is(token_at(code, next.name_index + 2), "]"))
                edit_of(state, next.name_index + 1)->after = "1";
        }
        if (!declaration_has_next(code, &next))
            break;
    }
    return SKL_OK;
}

static bool names_type(const checker *state, const token *word)
{
    declaration_list own = unit_lookup(state->of->unit, word, false);
    if (own.count > 0)
        return own.items[0]->kind == KIND_TYPEDEF;
    return type_find_token(state->registered, word);
}

/* A clause is a declaration, an expression or a return statement, without its semicolon. */
static skl_status erase_in_clause(checker *state, size_t from, size_t to)
{
    if (!is_dependent(state, from, to))
        return SKL_OK;
    const token *first = &state->code->items[from], *second = token_at(state->code, from + 1);
    bool returns = token_is(first, "return");
    if (!returns && first->is_word &&
        (second->is_word || token_is(second, "*") || token_is_specifier(first) ||
         (token_is(second, "(") && names_type(state, first))))
        return erase_in_declaration(state, from, to);
    /* A return would check its value against the result type, so it becomes an endless loop.
     * Control does not get past that either, so the function still seems to return a value. */
    if (returns) {
        replace(state, from, from + 1, "for (;;)");
        from++;
    }
    erase_in_expression(state, from, to);
    edit_of(state, to - 1)->after = ", 0";
    return SKL_OK;
}

/* Statements need no real parsing. We step over braces, keywords and labels, and take all else
 * as a clause that ends at a semicolon. The three clauses of a `for` end in the same way, the
 * last at its parenthesis. */
static skl_status erase_in_body(checker *state, const declaration *function)
{
    const token_list *code = state->code;
    for (size_t at = function->body; at < function->end;) {
        const token *here = &code->items[at];
        if (token_in(here, "{ } ) ; else do")) {
            at++;
        } else if (token_in(here, "if while switch")) {
            size_t end = tokens_skip_brackets(code, at + 1);
            if (is_dependent(state, at, end))
                erase_in_brackets(state, at + 1, "(");
            at = end;
        } else if (token_is(here, "for") ||
                   (here->is_word && token_is(token_at(code, at + 1), ":"))) {
            at += 2;
        } else if (token_is(here, "case")) {
            at = tokens_find(code, at, function->end, ":") + 1;
        } else {
            size_t end = tokens_find(code, at, function->end, "; ) }");
            RETURN_IF_ERROR(erase_in_clause(state, at, end));
            at = end;
        }
    }
    return SKL_OK;
}

/* Whether a function uses skl_at together with something that erasing cannot handle: typeof and
 * its like, a statement expression, or assembly. */
static bool is_uncheckable(const checker *state, const declaration *function)
{
    const translation_unit *unit = state->of->unit;
    bool has_hard_construct =
        unit_contains(unit, function->body, function->end, "asm __asm __asm__") ||
        tokens_contain(state->code, function->body, function->end, type_propagators);
    for (size_t at = function->body; at < function->end; at++)
        has_hard_construct |=
            token_is(&state->code->items[at], "(") && token_is(token_at(state->code, at + 1), "{");
    return has_hard_construct && unit_contains(unit, function->body, function->end, "skl_at");
}

/* Replaces a function's body by an endless loop. Its errors then show at skl_stencil. */
static void drop_body(const checker *state, const declaration *function)
{
    size_t open = state->code->items[function->body].position;
    size_t close = state->code->items[function->end - 1].position;
    for (size_t at = open + 1; at < close; at++)
        state->of->edits[at] = (token_edit){.instead = ""};
    edit_of(state, function->body)->after = "for (;;);";
}

skl_status window_check_edit(scope *of, const element_type *registered)
{
    assert(of->edits);
    const translation_unit *unit = of->unit;
    checker state = {.of = of, .code = &unit->code, .registered = registered};
    /* The first window may be passed to a helper that takes a typed one, so all get one type. */
    for (size_t at = 0; at < unit->code.count; at++)
        if (token_starts_with(&unit->code.items[at], "skl_window("))
            replace(&state, at, at + 1, "skl_window");
    /* skl_neighbour is the element type itself. If it is used, any name may be dependent. */
    bool names_element_type = tokens_contain(&unit->code, 0, unit->code.count, "skl_neighbour");
    for (size_t i = 0; i < unit->name_count; i++) {
        const declaration *function = &unit->names[i];
        if (!function->body)
            continue;
        if (names_element_type || is_uncheckable(&state, function))
            drop_body(&state, function);
        else
            RETURN_IF_ERROR(erase_in_body(&state, function));
    }
    assert(state.depth == 0);
    return SKL_OK;
}
