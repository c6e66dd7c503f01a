/* An expression is open if it holds skl_at, since its type may then be anything. In an open one,
 * every operator becomes a comma, which takes operands of any type, and calls, casts and members
 * fall away:
 *
 *     return convert_float2(skl_at(w, 1, 0, 0)).x * weight(k);
 *     for (;;) 0, (skl_at(w, 1, 0, 0), 0), weight(k), 0;
 *
 * The compiler still sees every name, every operand that is not open, and any fault of syntax. */
#include "function/window_check.h"

#include <string.h>

#include "function/built_ins.h"

enum { DEEPEST_NESTING = 256 };

static const char binary_operators[] =
    ", + - * / % << >> < > <= >= == != & | ^ && || ? : = += -= /= %= <<= >>= &= |= ^= *=";
static const char prefix_operators[] = "+ - * & ! ~ ++ -- __extension__";
static const char take_types[] = "sizeof vec_step _Alignof __*";

/* These carry the window's type to names and statements that hold no skl_at. */
static const char carry_types[] = "skl_neighbour typeof __typeof __typeof__ __auto_type _Generic";

typedef struct {
    scope *of;
    const token_list *code;
    const element_type *registered;
    int depth;
} checker;

static token_edit *edit_of(const checker *state, size_t at)
{
    return &state->of->edits[state->code->items[at].position];
}

static void replace(const checker *state, size_t from, size_t to, const char *instead)
{
    for (size_t at = from; at < to && at < state->code->count; at++)
        edit_of(state, at)->instead = at == from ? instead : "";
}

static bool is_open(const checker *state, size_t from, size_t to)
{
    return tokens_contain(state->code, from, to, "skl_at");
}

static bool starts_operand(const token *first)
{
    char letter = *first->start;
    return first->is_word || (letter >= '0' && letter <= '9') || letter == '"' || letter == '\'' ||
           (letter == '.' && first->length > 1) || token_in(first, "( {");
}

/* Whether the function exists, and takes as many arguments as the call at `at` has. */
static bool is_callable(const checker *state, size_t at)
{
    const token_list *code = state->code;
    const token *name = &code->items[at];
    size_t close = tokens_skip_brackets(code, at + 1) - 1, given = 0;
    for (size_t next = at + 2; next < close; next = tokens_find(code, next, close, ",") + 1)
        given++;
    const declaration *const *run;
    size_t count = unit_lookup(state->of->unit, name, false, &run);
    for (size_t i = 0; i < count; i++)
        if (run[i]->kind == A_FUNCTION &&
            head_parameters(state->of->unit, run[i], "", NULL, 0) == given)
            return true;
    for (const element_type *type = state->registered; type; type = type->earlier)
        if (memmem(type->definition, strlen(type->definition), name->start, name->length))
            return true;
    return built_in_exists(name) || token_starts_with(name, "skl_");
}

/* Brackets round one word and before a sign may be either a cast or an operand. */
static bool may_be_cast(const checker *state, size_t open, size_t end)
{
    const token *next = token_at(state->code, end), *first = token_at(state->code, open + 1);
    if (!first->is_word || is_open(state, open, end))
        return false;
    bool has_operand =
        starts_operand(next) ||
        (token_in(next, prefix_operators) &&
         (!token_in(next, "++ --") || starts_operand(token_at(state->code, end + 1))));
    return has_operand && (starts_operand(next) || end == open + 3 || token_is_specifier(first) ||
                           token_is(&state->code->items[end - 2], "*"));
}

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

static void loosen(checker *state, size_t from, size_t to);

/* Gives the brackets at `open` the type int. */
static size_t loosen_brackets(checker *state, size_t open, const char *opening)
{
    size_t end = tokens_skip_brackets(state->code, open);
    const token *close = &state->code->items[end - 1];
    bool ends_with_operand = end > open + 2 && !(token_is(close, "}") && token_is(close - 1, ","));
    loosen(state, open + 1, end - 1);
    replace(state, open, open + 1, opening);
    replace(state, end - 1, end, ends_with_operand ? ", 0)" : "0)");
    return end;
}

static void loosen_operand(checker *state, size_t at, size_t end)
{
    const token_list *code = state->code;
    const token *first = &code->items[at];
    bool is_call = first->is_word && token_is(token_at(code, at + 1), "(");
    if (is_call && token_in(first, take_types)) {
        replace(state, at, end, "0");
        return;
    }
    if (token_in(first, "( {")) {
        at = loosen_brackets(state, at, "(");
    } else if (!is_call) {
        at++;
    } else {
        /* A call that is left as it is gets the compiler's own message. */
        size_t call_end = tokens_skip_brackets(code, at + 1);
        bool stays =
            token_is(first, "skl_at") ? !is_open(state, at + 1, call_end) : !is_callable(state, at);
        if (!stays)
            replace(state, at, at + 1, "0");
        at = stays ? call_end : at + 1;
    }
    while (at < end)
        if (token_in(&code->items[at], "( [")) {
            at = loosen_brackets(state, at, ", (");
        } else {
            replace(state, at, at + 1, "");
            at++;
        }
}

/* Stops at a fault of syntax, which the compiler then reports. */
static void loosen(checker *state, size_t from, size_t to)
{
    const token_list *code = state->code;
    if (state->depth == DEEPEST_NESTING) {
        replace(state, from, to, "0");
        return;
    }
    state->depth++;
    /* What follows a cast may be the list of a vector or a struct, which is no value by itself. */
    bool follows_cast = false;
    for (size_t at = from, end; at < to; at = end) {
        const token *here = &code->items[at];
        end = token_is(here, "(") ? tokens_skip_brackets(code, at) : at + 1;
        if (token_in(here, ". [")) /* a designator */
            end = tokens_find(code, at, to, "=") + 1;
        if (token_in(here, ". [") || token_in(here, prefix_operators) ||
            (token_is(here, "sizeof") && !token_is(token_at(code, end), "("))) {
            replace(state, at, end, "");
        } else if (token_is(here, "(") && may_be_cast(state, at, end)) {
            /* sizeof takes the name of a type or of a variable alike. */
            bool is_name = end == at + 3 && !token_is_specifier(here + 1) &&
                           !token_is(token_at(code, end), "(");
            replace(state, at, is_name ? at + 1 : end, is_name ? "sizeof(" : "");
            replace(state, end - 1, end, is_name ? ")," : "");
            follows_cast = true;
        } else if (starts_operand(here)) {
            end = operand_end(code, at, to);
            if (follows_cast || token_is(here, "{") || is_open(state, at, end))
                loosen_operand(state, at, end);
            follows_cast = false;
            if (end >= to || !token_in(&code->items[end], binary_operators))
                break;
            size_t length =
                token_is(&code->items[end], "?") && token_is(token_at(code, end + 1), ":") ? 2 : 1;
            replace(state, end, end + length, ",");
            end += length;
        } else {
            break;
        }
    }
    state->depth--;
}

/* An open initializer becomes the length of an array that is declared beside the variable. */
static skl_status loosen_declaration(checker *state, size_t from, size_t to)
{
    const token_list *code = state->code;
    for (declaration next = declaration_first(code, from); next.end <= to;
         next = declaration_next(code, &next)) {
        if (is_open(state, next.initializer, next.end)) {
            text array = {0};
            text_format(&array, ", skl_initializer%zu[sizeof(", next.initializer);
            RETURN_IF_ERROR(pool_keep_text(state->of->memory, &array,
                                           &edit_of(state, next.initializer)->instead));
            loosen(state, next.initializer + 1, next.end);
            edit_of(state, next.end - 1)->after = ", 0)]";
            if (token_is(token_at(code, next.at + 1), "[") &&
                token_is(token_at(code, next.at + 2), "]"))
                edit_of(state, next.at + 1)->after = "1";
        }
        if (!token_is(token_at(code, next.end), ","))
            break;
    }
    return SKL_OK;
}

static bool names_type(const checker *state, const token *word)
{
    const declaration *const *run;
    if (unit_lookup(state->of->unit, word, false, &run) > 0)
        return run[0]->kind == A_TYPEDEF;
    return type_find_token(state->registered, word);
}

/* A declaration, an expression or a return, without its semicolon. */
static skl_status loosen_clause(checker *state, size_t from, size_t to)
{
    if (!is_open(state, from, to))
        return SKL_OK;
    const token *first = &state->code->items[from], *second = token_at(state->code, from + 1);
    bool returns = token_is(first, "return");
    if (!returns && first->is_word &&
        (second->is_word || token_is(second, "*") || token_is_specifier(first) ||
         (token_is(second, "(") && names_type(state, first))))
        return loosen_declaration(state, from, to);
    /* An endless loop is a statement that, like a return, is not passed, and has no type. */
    replace(state, from, from + returns, "for (;;)");
    loosen(state, from + returns, to);
    edit_of(state, to - 1)->after = ", 0";
    return SKL_OK;
}

/* The clauses of `if`, `for` and their like end in the same way as those of statements. */
static skl_status loosen_body(checker *state, const declaration *function)
{
    const token_list *code = state->code;
    for (size_t at = function->body; at < function->end;) {
        const token *here = &code->items[at];
        if (token_in(here, "{ } ) ; else do")) {
            at++;
        } else if (token_in(here, "if while switch")) {
            size_t end = tokens_skip_brackets(code, at + 1);
            if (is_open(state, at, end))
                loosen_brackets(state, at + 1, "(");
            at = end;
        } else if (token_is(here, "for") ||
                   (here->is_word && token_is(token_at(code, at + 1), ":"))) {
            at += 2;
        } else if (token_is(here, "case")) {
            at = tokens_find(code, at, function->end, ":") + 1;
        } else {
            size_t end = tokens_find(code, at, function->end, "; ) }");
            RETURN_IF_ERROR(loosen_clause(state, at, end));
            at = end;
        }
    }
    return SKL_OK;
}

/* Whether the window's type may go where loosening does not follow: into a declaration's type, an
 * expression of statements, or assembly. */
static bool is_beyond_checking(const checker *state, const declaration *function)
{
    const translation_unit *unit = state->of->unit;
    bool is_exotic = unit_has_attribute(unit, function->body, function->end, "asm __asm __asm__") ||
                     tokens_contain(state->code, function->body, function->end, carry_types);
    for (size_t at = function->body; at < function->end; at++)
        is_exotic |=
            token_is(&state->code->items[at], "(") && token_is(token_at(state->code, at + 1), "{");
    return is_exotic && unit_has_attribute(unit, function->body, function->end, "skl_at");
}

skl_status window_check_edit(scope *of, const element_type *registered)
{
    const translation_unit *unit = of->unit;
    checker state = {of, &unit->code, registered, 0};
    /* The first window may be passed for any of these, so here all have one type. */
    for (size_t at = 0; at < unit->code.count; at++)
        if (token_starts_with(&unit->code.items[at], "skl_window("))
            replace(&state, at, at + 1, "skl_window");
    bool names_the_type = tokens_contain(&unit->code, 0, unit->code.count, "skl_neighbour");
    for (const declaration *function = unit->names; function != unit->names + unit->name_count;
         function++) {
        if (!function->body)
            continue;
        if (!names_the_type && !is_beyond_checking(&state, function)) {
            RETURN_IF_ERROR(loosen_body(&state, function));
            continue;
        }
        /* Its errors show at skl_stencil. */
        for (size_t at = unit->code.items[function->body].position + 1;
             at < unit->code.items[function->end - 1].position; at++)
            of->edits[at] = (token_edit){.instead = ""};
        edit_of(&state, function->body)->after = "for (;;);";
    }
    return SKL_OK;
}
