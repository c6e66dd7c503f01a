#include "command_line.h"

#include "job.h"
#include "job_warnings.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 128, MAX_NUMBERS = 16, MAX_NUMBER_LENGTH = 64 };
enum { HELP_COLUMN = 30, HELP_WIDTH = 80 };

static bool is_end(const command_option *option)
{
    return !option->name && !option->help;
}

/* ---- Help ------------------------------------------------------------------------------- */

static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length >= HELP_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        text += strspn(text, " ");
    }
    putchar('\n');
}

static void print_option(const char *name, const char *value, const char *help)
{
    int column = printf("  %s%s%s", name, value ? " " : "", value ? value : "");
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(help, HELP_COLUMN);
}

static void print_help(const command_line *command)
{
    printf("Usage: %s %s\n", command->program, command->usage);
    print_wrapped(command->summary, 0);
    if (command->options->name || is_end(command->options))
        printf("\nOptions:\n");
    for (const command_option *option = command->options; !is_end(option); option++) {
        if (option->name)
            print_option(option->name, option->value, option->help);
        else
            printf("\n%s:\n", option->help);
    }
    print_option("-h, --help", NULL, "print this help");
    print_option("--version", NULL, "print the version");
    if (command->epilogue)
        printf("\n%s\n", command->epilogue);
}

static void print_version(const command_line *command)
{
    printf("%s (Skelter) %s\n", command->program, skl_version());
}

static _Noreturn void print_and_exit(void (*print)(const command_line *),
                                     const command_line *command)
{
    if (job_rank() == 0)
        print(command);
    exit(job_finish(command->program, true, EXIT_FAILURE));
}

/* ---- Values ----------------------------------------------------------------------------- */

static bool parse_choice(const command_option *option, const char *text)
{
    const char *word = option->value;
    for (int place = 0; *word; place++) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncmp(word, text, length) == 0) {
            *option->choice = place;
            return true;
        }
        word += length + (word[length] == '|');
    }
    return FAIL("expected %s", option->value);
}

/* Digits are read exactly; "1e7" is a whole number too. */
static bool to_integer(const char *text, double number, uint64_t *integer)
{
    if (text[strspn(text, "0123456789")] == '\0') {
        errno = 0;
        *integer = strtoull(text, NULL, 10);
        return errno == 0 || FAIL("%s is too large", text);
    }
    if (number < 0)
        return FAIL("%s is negative", text);
    if (number > 0x1p53)
        return FAIL("%s is too large", text);
    *integer = (uint64_t)number;
    return (double)*integer == number || FAIL("%s is not a whole number", text);
}

static bool parse_number(const command_option *option, const char *start, size_t length, int place)
{
    char text[MAX_NUMBER_LENGTH];
    if (length == 0 || length >= sizeof text)
        return FAIL("expected %s", option->value);
    memcpy(text, start, length);
    text[length] = '\0';

    char *end = NULL;
    double number = strtod(text, &end);
    if (*end || !isfinite(number))
        return FAIL("\"%s\" is not a number; expected %s", text, option->value);
    if (option->positive && number <= 0)
        return FAIL("%s is not above 0", text);
    if (option->min < option->max && (number < option->min || number > option->max))
        return FAIL("%s is not between %.15g and %.15g", text, option->min, option->max);
    if (option->integer)
        return to_integer(text, number, &option->integer[place]);
    option->real[place] = number;
    return true;
}

static bool parse_numbers(const command_option *option, const char *text)
{
    static const char separators[] = ",xX:";
    if (option->largest && strcmp(text, option->largest) == 0) {
        *option->integer = UINT64_MAX;
        return true;
    }
    int count = option->count > 0 ? option->count : 1;
    bool repeated = option->one_for_all && !strpbrk(text, separators);
    for (int place = 0; place < count; place++) {
        size_t length = strcspn(text, separators);
        bool text_ends = text[length] == '\0', is_last = place == count - 1;
        if (!repeated && text_ends != is_last)
            return FAIL("expected %s", option->value);
        if (!parse_number(option, text, length, place))
            return false;
        if (!repeated)
            text += length + 1;
    }
    return true;
}

static bool store(const command_option *option, const char *text)
{
    if (*text == '\0')
        return FAIL("%s is empty", option->name);
    if (option->text) {
        *option->text = text;
        return true;
    }
    if (option->list) {
        if (option->list->count == COMMAND_LIST_CAPACITY)
            return FAIL("%s is given more than %d times", option->name, COMMAND_LIST_CAPACITY);
        option->list->values[option->list->count++] = text;
        return true;
    }
    bool ok = option->choice ? parse_choice(option, text) : parse_numbers(option, text);
    return ok || FAIL("%s %s: %s", option->name, text, failure_message());
}

/* Whether an earlier text, which was stored without error, means what the option holds now. Numbers
 * are compared by value, so "4" is the same as "4.0". */
static bool holds_value(const command_option *option, const char *text)
{
    if (option->text || option->choice)
        return false; /* different words are different values */
    assert(option->count <= MAX_NUMBERS);
    uint64_t integers[MAX_NUMBERS] = {0};
    double reals[MAX_NUMBERS] = {0};
    command_option copy = *option;
    copy.integer = option->integer ? integers : NULL;
    copy.real = reals;
    bool same = parse_numbers(&copy, text);
    for (int place = 0; place == 0 || place < option->count; place++)
        same = same && (option->integer ? option->integer[place] == integers[place]
                                        : option->real[place] == reals[place]);
    return same;
}

/* ---- Arguments -------------------------------------------------------------------------- */

typedef struct {
    const command_option *options;
    bool seen[MAX_OPTIONS];
    const char *last_text[MAX_OPTIONS];
    char **next; /* argv ends in NULL */
} parser;

static void mark_seen(parser *state, const command_option *option)
{
    state->seen[option - state->options] = true;
    if (option->given)
        *option->given = true;
}

static bool take_value(parser *state, const command_option *option, const char *text)
{
    const char *earlier = state->last_text[option - state->options];
    state->last_text[option - state->options] = text;
    if (!store(option, text))
        return false;
    if (earlier && !option->list && strcmp(earlier, text) != 0 && !holds_value(option, earlier))
        job_warn("%s is given more than once, and only the last counts", option->name);
    return true;
}

static bool take_positional(parser *state, const char *argument)
{
    for (const command_option *option = state->options; !is_end(option); option++) {
        if (option->name && option->name[0] != '-' && !state->seen[option - state->options]) {
            mark_seen(state, option);
            return store(option, argument);
        }
    }
    return FAIL("unexpected argument \"%s\"", argument);
}

static bool take_option(parser *state, const char *argument)
{
    size_t length = strcspn(argument, "=");
    const command_option *option = state->options;
    while (!is_end(option) && !(option->name && strlen(option->name) == length &&
                                strncmp(option->name, argument, length) == 0))
        option++;
    if (is_end(option))
        return FAIL("unknown option %.*s", (int)length, argument);

    mark_seen(state, option);
    if (option->flag) {
        *option->flag = true;
        return argument[length] == '\0' || FAIL("%s takes no value", option->name);
    }
    if (argument[length] == '=')
        return take_value(state, option, argument + length + 1);
    if (!*state->next || strncmp(*state->next, "--", 2) == 0)
        return FAIL("%s needs a value: %s", option->name, option->value);
    return take_value(state, option, *state->next++);
}

static bool check_required(const parser *state)
{
    for (const command_option *option = state->options; !is_end(option); option++)
        if (option->required && !state->seen[option - state->options])
            return FAIL("%s is missing", option->name);
    return true;
}

void command_line_parse(const command_line *command, int argc, char **argv)
{
    parser state = {.options = command->options, .next = argv + (argc > 0)};
    job_warnings_set_program(command->program);
    bool options_ended = false;
    bool ok = true;
    while (ok && *state.next) {
        const char *argument = *state.next++;
        if (options_ended || argument[0] != '-' || argument[1] == '\0')
            ok = take_positional(&state, argument);
        else if (strcmp(argument, "--") == 0)
            options_ended = true;
        else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
            print_and_exit(print_help, command);
        else if (strcmp(argument, "--version") == 0)
            print_and_exit(print_version, command);
        else
            ok = take_option(&state, argument);
    }
    if (!ok || !check_required(&state))
        command_line_refuse(command->program, "%s", failure_message());
}

void command_line_refuse(const char *program, const char *format, ...)
{
    char cause[FAILURE_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    exit(job_finish(program, FAIL("%s\nTry \"%s --help\".", cause, program), EXIT_USAGE));
}
