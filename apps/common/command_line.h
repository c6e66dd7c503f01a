/* One table gives a program its parser, its checks and its --help. */
#ifndef APPS_COMMAND_LINE_H
#define APPS_COMMAND_LINE_H

#include <stdbool.h>
#include <stdint.h>

enum { COMMAND_LIST_CAPACITY = 64 };

/* Every value of an option that may be repeated, in the order given. */
typedef struct {
    const char *values[COMMAND_LIST_CAPACITY];
    int count;
} command_list;

/* Exactly one of flag, text, list, choice, integer and real points to where the value goes; what
 * is there beforehand is the default. A row with help alone is a heading, and a zeroed row ends the
 * table. Both "--name value" and "--name=value" are read, and "--" ends the options. An option
 * other than a list keeps its last value, with a warning if an earlier one was different. */
typedef struct {
    const char *name;  /* "--size" or "-o"; without a dash, a positional argument: "EVENTS" */
    const char *value; /* how --help shows the value; for a choice, the words: "fast|exact" */
    const char *help;

    bool *flag;
    const char **text;
    command_list *list;
    int *choice; /* the word's place in value, from 0 */
    uint64_t *integer;
    double *real; /* always finite */

    int count;           /* of numbers, separated by ',', 'x' or ':'; 0 means one */
    bool one_for_all;    /* a single number stands for count equal ones */
    bool positive;       /* numbers are above 0 */
    double min, max;     /* numbers lie in this closed range, if min < max */
    const char *largest; /* a word that stands for UINT64_MAX, such as "all" */

    bool required;
    bool *given; /* optional: set if the option appears */
} command_option;

typedef struct {
    const char *program;
    const char *usage;   /* what follows the program's name */
    const char *summary; /* one paragraph */
    const command_option *options;
    const char *epilogue; /* optional; printed as it is */
} command_line;

/* Returns, without having started MPI, if the program should run. Otherwise prints the help, the
 * version or what is wrong, once for all ranks, and exits with 0 or EXIT_USAGE. */
void command_line_parse(const command_line *command, int argc, char **argv);

/* Collective. For what the table cannot say, such as two options that exclude each other: prints
 * once and exits with EXIT_USAGE. Finalize any context first. */
_Noreturn void command_line_refuse(const char *program, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
