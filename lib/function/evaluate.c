/* Precedence climbing. An operand that is not evaluated, such as the right side of `0 &&`, is read
 * all the same, but may divide by zero. */
#include "function/evaluate.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { DEEPEST_NESTING = 256, WIDTH = 128 };

/* OpenCL C reserves a `long long` of 128 bits, and its compilers evaluate conditions in that. */
__extension__ typedef unsigned __int128 wide;
__extension__ typedef __int128 signed_wide;

typedef struct {
    wide bits;
    bool is_unsigned;
} number;

typedef struct {
    const token_list *tokens;
    const token *blamed;
    word_value value_of;
    const void *subject;
    size_t at;
    int depth;
} reader;

/* From the weakest binding to the strongest. */
static const char *const operators[] = {",", "?",     "||",        "&&",    "|",   "^",
                                        "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
enum { CONDITIONAL = 1, UNARY = COUNT_OF(operators) };

static skl_status unexpected(const reader *in)
{
    if (in->at >= in->tokens->count)
        return token_error(in->blamed, "the expression is incomplete");
    const token *here = &in->tokens->items[in->at];
    return token_error(here, "unexpected \"%.*s\" in an integer expression", SPELLING(here));
}

static bool read_character(const token *literal, number *value)
{
    static const char escapes[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const char *at = literal->start + 1;
    if (literal->length < 3)
        return false;
    const char *end = at + 1, *escape = strchr(escapes, at[1]);
    long code = (unsigned char)*at;
    if (*at == '\\' && (at[1] == 'x' || (at[1] >= '0' && at[1] <= '7'))) {
        code = strtol(at + 1 + (at[1] == 'x'), (char **)&end, at[1] == 'x' ? 16 : 8);
    } else if (*at == '\\') {
        code = (unsigned char)(escape ? meanings[escape - escapes] : at[1]);
        end++;
    }
    *value = (number){(wide)(signed_wide)(int8_t)code, false};
    return *end == '\'';
}

static bool read_integer(const token *literal, number *value)
{
    if (*literal->start < '0' || *literal->start > '9')
        return false;
    bool is_binary = token_in(literal, "0b* 0B*");
    char *rest;
    value->bits = strtoull(literal->start + (is_binary ? 2 : 0), &rest, is_binary ? 2 : 0);
    size_t suffix = (size_t)(literal->start + literal->length - rest);
    if (suffix > 3 || strspn(rest, "uUlL") < suffix)
        return false;
    value->is_unsigned = strcspn(rest, "uU") < suffix;
    return true;
}

static wide shift(number left, wide by, bool leftwards)
{
    wide sign = !left.is_unsigned && (signed_wide)left.bits < 0 ? ~(wide)0 : 0;
    if (leftwards)
        return by < WIDTH ? left.bits << by : 0;
    return by < WIDTH ? ((left.bits ^ sign) >> by) ^ sign : sign;
}

static wide divide(wide a, wide b, bool is_unsigned, bool wants_remainder)
{
    wide quotient = b == 0          ? 0
                    : is_unsigned   ? a / b
                    : b == ~(wide)0 ? 0 - a
                                    : (wide)((signed_wide)a / (signed_wide)b);
    return wants_remainder ? a - quotient * b : quotient;
}

static number apply(const token *op, number left, number right)
{
    wide a = left.bits, b = right.bits;
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    bool is_less = is_unsigned ? a < b : (signed_wide)a < (signed_wide)b;
    if (token_in(op, "|| &&"))
        return (number){token_is(op, "||") ? a || b : a && b, false};
    if (token_in(op, "== != < > <= >="))
        return (number){token_in(op, a == b ? "== <= >=" : is_less ? "!= < <=" : "!= > >="), false};
    if (token_in(op, "<< >>"))
        return (number){shift(left, b, token_is(op, "<<")), left.is_unsigned};
    switch (*op->start) {
    case ',':
        return right;
    case '|':
        return (number){a | b, is_unsigned};
    case '^':
        return (number){a ^ b, is_unsigned};
    case '&':
        return (number){a & b, is_unsigned};
    case '+':
        return (number){a + b, is_unsigned};
    case '-':
        return (number){a - b, is_unsigned};
    case '*':
        return (number){a * b, is_unsigned};
    default:
        return (number){divide(a, b, is_unsigned, token_is(op, "%")), is_unsigned};
    }
}

static skl_status read_expression(reader *in, size_t weakest, bool is_evaluated, number *value);

static skl_status expect(reader *in, const char *spelling)
{
    if (!token_is(token_at(in->tokens, in->at), spelling))
        return unexpected(in);
    in->at++;
    return SKL_OK;
}

static skl_status read_operand(reader *in, bool is_evaluated, number *value)
{
    const token *here = token_at(in->tokens, in->at);
    *value = (number){0};
    if (here->is_word)
        value->bits = in->value_of(in->subject, here);
    else if (!token_in(here, "( + - ~ !") &&
             !(*here->start == '\'' ? read_character(here, value) : read_integer(here, value)))
        return unexpected(in);
    in->at++;
    if (token_is(here, "(")) {
        RETURN_IF_ERROR(read_expression(in, 0, is_evaluated, value));
        return expect(in, ")");
    }
    if (token_in(here, "+ - ~ !"))
        RETURN_IF_ERROR(read_expression(in, UNARY, is_evaluated, value));
    if (token_is(here, "!"))
        *value = (number){!value->bits, false};
    else if (token_in(here, "- ~"))
        value->bits = ~value->bits + token_is(here, "-");
    return SKL_OK;
}

static skl_status read_branches(reader *in, bool is_evaluated, number *value)
{
    number first, second;
    RETURN_IF_ERROR(read_expression(in, 0, is_evaluated && value->bits, &first));
    RETURN_IF_ERROR(expect(in, ":"));
    RETURN_IF_ERROR(read_expression(in, CONDITIONAL, is_evaluated && !value->bits, &second));
    *value =
        (number){value->bits ? first.bits : second.bits, first.is_unsigned || second.is_unsigned};
    return SKL_OK;
}

static skl_status read_expression(reader *in, size_t weakest, bool is_evaluated, number *value)
{
    if (++in->depth > DEEPEST_NESTING)
        return token_error(in->blamed, "the expression nests too deeply");
    RETURN_IF_ERROR(read_operand(in, is_evaluated, value));
    for (;;) {
        const token *op = token_at(in->tokens, in->at);
        size_t strength = weakest;
        while (strength < UNARY && !token_in(op, operators[strength]))
            strength++;
        if (strength == UNARY)
            break;
        in->at++;
        if (strength == CONDITIONAL) {
            RETURN_IF_ERROR(read_branches(in, is_evaluated, value));
            continue;
        }
        number right;
        bool is_settled = token_is(op, value->bits ? "||" : "&&");
        RETURN_IF_ERROR(read_expression(in, strength + 1, is_evaluated && !is_settled, &right));
        if (is_evaluated && right.bits == 0 && token_in(op, "/ %"))
            return token_error(op, "division by zero in an integer expression");
        *value = apply(op, *value, right);
    }
    in->depth--;
    return SKL_OK;
}

skl_status evaluate(const token_list *expression, const token *at, word_value value_of,
                    const void *subject, uint64_t *result)
{
    reader in = {expression, at, value_of, subject, 0, 0};
    number value;
    RETURN_IF_ERROR(read_expression(&in, 0, true, &value));
    if (in.at < expression->count)
        return unexpected(&in);
    *result = value.bits > UINT64_MAX ? UINT64_MAX : (uint64_t)value.bits;
    return SKL_OK;
}
