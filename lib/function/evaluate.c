/* A precedence-climbing parser that computes the value as it reads. read_expression reads an
 * operand, and then each binary operator of at least a given precedence. It reads that
 * operator's right side with the next higher precedence, which makes the operators
 * left-associative.
 *
 * An operand that C does not evaluate, such as the right side of `0 &&`, must still be parsed.
 * It is read with `is_evaluated` false, so that a division by zero in it is no error. */
#include "function/evaluate.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { MAX_DEPTH = 256, WIDE_BITS = 128 };

/* OpenCL C reserves a `long long` of 128 bits, and its compilers evaluate conditions in that. */
__extension__ typedef unsigned __int128 wide;
__extension__ typedef __int128 signed_wide;

typedef struct {
    wide bits;
    bool is_unsigned;
} number;

typedef struct {
    const token_list *tokens;
    const token *error_location; /* for errors that belong to no token of the expression */
    word_value value_of;
    const void *subject;
    size_t at;
    int depth;
} parser;

/* The binary operators. The index is the precedence, and the unary ones come after the last. */
static const char *const operators[] = {",", "?",     "||",        "&&",    "|",   "^",
                                        "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
enum { CONDITIONAL = 1, UNARY = COUNT_OF(operators) };

static skl_status unexpected(const parser *in)
{
    if (in->at >= in->tokens->count)
        return token_error(in->error_location, "the expression is incomplete");
    const token *here = &in->tokens->items[in->at];
    return token_error(here, "unexpected \"%.*s\" in an integer expression", SPELLING(here));
}

/* Reads a character literal, or returns false if it is malformed. OpenCL C's char is signed. */
static bool read_character(const token *literal, number *value)
{
    static const char escapes[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const char *at = literal->start + 1;
    if (literal->length < 3)
        return false;
    const char *end = at + 1, *escape = strchr(escapes, at[1]);
    long code = (unsigned char)*at;
    if (*at == '\\' && at[1] == 'x') {
        code = strtol(at + 2, (char **)&end, 16);
    } else if (*at == '\\' && at[1] >= '0' && at[1] <= '7') {
        code = strtol(at + 1, (char **)&end, 8);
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

/* Defined for any distance. A negative value is complemented before and after a right shift,
 * which fills it with ones. */
static wide shift(number left, wide by, bool leftwards)
{
    wide sign = !left.is_unsigned && (signed_wide)left.bits < 0 ? ~(wide)0 : 0;
    if (leftwards)
        return by < WIDE_BITS ? left.bits << by : 0;
    return by < WIDE_BITS ? ((left.bits ^ sign) >> by) ^ sign : sign;
}

/* Never traps. Division by 0 gives 0, and the caller reports it if it matters. Division by -1 is
 * done as a negation, since it overflows for the lowest value. */
static wide divide(wide a, wide b, bool is_unsigned, bool wants_remainder)
{
    wide quotient;
    if (b == 0)
        quotient = 0;
    else if (is_unsigned)
        quotient = a / b;
    else if ((signed_wide)b == -1)
        quotient = 0 - a;
    else
        quotient = (wide)((signed_wide)a / (signed_wide)b);
    return wants_remainder ? a - quotient * b : quotient;
}

static number apply(const token *op, number left, number right)
{
    wide a = left.bits, b = right.bits;
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    bool is_less = is_unsigned ? a < b : (signed_wide)a < (signed_wide)b;
    if (token_in(op, "|| &&"))
        return (number){token_is(op, "||") ? a || b : a && b, false};
    if (token_in(op, "== != < > <= >=")) {
        const char *true_relations = a == b ? "== <= >=" : is_less ? "!= < <=" : "!= > >=";
        return (number){token_in(op, true_relations), false};
    }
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
        assert(token_in(op, "/ %"));
        return (number){divide(a, b, is_unsigned, token_is(op, "%")), is_unsigned};
    }
}

static skl_status read_expression(parser *in, size_t min_precedence, bool is_evaluated,
                                  number *value);

static skl_status expect(parser *in, const char *spelling)
{
    if (!token_is(token_at(in->tokens, in->at), spelling))
        return unexpected(in);
    in->at++;
    return SKL_OK;
}

static skl_status read_unary(parser *in, bool is_evaluated, number *value)
{
    const token *op = &in->tokens->items[in->at++];
    RETURN_IF_ERROR(read_expression(in, UNARY, is_evaluated, value));
    if (token_is(op, "!"))
        *value = (number){!value->bits, false};
    else if (token_is(op, "~"))
        value->bits = ~value->bits;
    else if (token_is(op, "-"))
        value->bits = 0 - value->bits;
    return SKL_OK;
}

static skl_status read_operand(parser *in, bool is_evaluated, number *value)
{
    const token *here = token_at(in->tokens, in->at);
    *value = (number){0};
    if (token_in(here, "+ - ~ !"))
        return read_unary(in, is_evaluated, value);
    if (token_is(here, "(")) {
        in->at++;
        RETURN_IF_ERROR(read_expression(in, 0, is_evaluated, value));
        return expect(in, ")");
    }
    if (here->is_word)
        value->bits = in->value_of(in->subject, here);
    else if (!(*here->start == '\'' ? read_character(here, value) : read_integer(here, value)))
        return unexpected(in);
    in->at++;
    return SKL_OK;
}

/* Reads the rest of a conditional expression, after its `?`. `value` comes in as the condition. */
static skl_status read_branches(parser *in, bool is_evaluated, number *value)
{
    number first, second;
    RETURN_IF_ERROR(read_expression(in, 0, is_evaluated && value->bits, &first));
    RETURN_IF_ERROR(expect(in, ":"));
    RETURN_IF_ERROR(read_expression(in, CONDITIONAL, is_evaluated && !value->bits, &second));
    *value =
        (number){value->bits ? first.bits : second.bits, first.is_unsigned || second.is_unsigned};
    return SKL_OK;
}

static skl_status read_expression(parser *in, size_t min_precedence, bool is_evaluated,
                                  number *value)
{
    if (++in->depth > MAX_DEPTH)
        return token_error(in->error_location, "the expression nests too deeply");
    RETURN_IF_ERROR(read_operand(in, is_evaluated, value));
    for (;;) {
        const token *op = token_at(in->tokens, in->at);
        size_t precedence = min_precedence;
        while (precedence < UNARY && !token_in(op, operators[precedence]))
            precedence++;
        if (precedence == UNARY)
            break;
        in->at++;
        if (precedence == CONDITIONAL) {
            RETURN_IF_ERROR(read_branches(in, is_evaluated, value));
            continue;
        }
        number right;
        bool short_circuits = token_is(op, value->bits ? "||" : "&&");
        RETURN_IF_ERROR(
            read_expression(in, precedence + 1, is_evaluated && !short_circuits, &right));
        if (is_evaluated && right.bits == 0 && token_in(op, "/ %"))
            return token_error(op, "division by zero in an integer expression");
        *value = apply(op, *value, right);
    }
    assert(in->at <= in->tokens->count);
    in->depth--;
    return SKL_OK;
}

skl_status evaluate(const token_list *expression, const token *at, word_value value_of,
                    const void *subject, uint64_t *result)
{
    parser in = {expression, at, value_of, subject, 0, 0};
    number value;
    RETURN_IF_ERROR(read_expression(&in, 0, true, &value));
    if (in.at < expression->count)
        return unexpected(&in);
    *result = value.bits > UINT64_MAX ? UINT64_MAX : (uint64_t)value.bits;
    return SKL_OK;
}
