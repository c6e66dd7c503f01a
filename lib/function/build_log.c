#include "function/build_log.h"

#include <stdlib.h>
#include <string.h>

static const char whole_program[] = "<kernel>:", line_directive[] = "#line ";

static bool starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

/* Writes FILE:LINE for a line of the whole program. The prelude comes before the first #line. */
static void write_location(const char *source, unsigned long program_line, text *to)
{
    const char *name = "prelude\"";
    unsigned long line = 1;
    for (unsigned long passed = 1; passed < program_line && *source; passed++) {
        line++;
        if (starts_with(source, line_directive)) {
            char *rest;
            line = strtoul(source + strlen(line_directive), &rest, 10);
            name = starts_with(rest, " \"") ? rest + 2 : name;
        }
        source = strchrnul(source, '\n');
        source += *source != '\0';
    }
    text_format(to, "%.*s:%lu", (int)strcspn(name, "\"\n"), name, line);
}

void build_log_translate(const char *log, const char *source, text *to)
{
    while (*log) {
        if (starts_with(log, whole_program)) {
            char *rest;
            write_location(source, strtoul(log + strlen(whole_program), &rest, 10), to);
            log = rest;
        } else if (starts_with(log, SCOPE_MARK) &&
                   strspn(log + strlen(SCOPE_MARK), "0123456789abcdef") == SCOPE_DIGITS) {
            log += strlen(SCOPE_MARK) + SCOPE_DIGITS;
        } else {
            text_append(to, log++, 1);
        }
    }
}
