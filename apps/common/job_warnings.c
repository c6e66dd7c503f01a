#include "job_warnings.h"

#include "job.h"
#include "json.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct listed_warning {
    struct listed_warning *next;
    bool printed;
    char message[];
} listed_warning;

static const char *program_name = "skelter";
static listed_warning *warnings;

void job_warnings_set_program(const char *program)
{
    program_name = program;
}

static void print_line(const char *message)
{
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s: warning: %s\n", program_name, message);
}

static void add(const char *message, bool printed)
{
    listed_warning **end = &warnings;
    for (; *end; end = &(*end)->next)
        if (strcmp((*end)->message, message) == 0)
            return;
    size_t size = strlen(message) + 1;
    *end = calloc(1, sizeof **end + size);
    if (*end) {
        (*end)->printed = printed;
        memcpy((*end)->message, message, size);
    } else if (!printed) {
        print_line(message); /* on every rank, which is better than on none */
    }
}

void job_warnings_print(void)
{
    int started = 0;
    if (MPI_Initialized(&started) != MPI_SUCCESS || !started)
        return;
    for (listed_warning *entry = warnings; entry; entry = entry->next) {
        if (!entry->printed && job_rank() == 0)
            print_line(entry->message);
        entry->printed = true;
    }
}

void job_warn(const char *format, ...)
{
    char message[FAILURE_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    add(message, false);
    job_warnings_print();
}

void job_warnings_record(const char *lines)
{
    while (*lines) {
        char message[FAILURE_CAPACITY];
        size_t length = strcspn(lines, "\n");
        (void)snprintf(message, sizeof message, "%.*s", (int)length, lines);
        add(message, true);
        lines += length + (lines[length] == '\n');
    }
}

void job_warnings_write_json(FILE *stream)
{
    (void)fputc('[', stream);
    for (const listed_warning *entry = warnings; entry; entry = entry->next) {
        (void)fputs(entry == warnings ? "\n    " : ",\n    ", stream);
        json_write_string(stream, entry->message);
    }
    (void)fputs(warnings ? "\n  ]" : "]", stream);
}
