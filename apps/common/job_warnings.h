/* A program's warnings. The first rank prints each one once, as "program: warning: message" on
 * standard error, and a list keeps them for a report.
 *
 * None of these communicates, so a warning must reach the first rank to be seen. A message that is
 * in the list already is dropped. Call them from the main thread. */
#ifndef APPS_JOB_WARNINGS_H
#define APPS_JOB_WARNINGS_H

#include <stdio.h>

/* command_line_parse calls this. The name is not copied. */
void job_warnings_set_program(const char *program);

/* Before MPI has started, no rank knows whether it is the first. A warning then waits for the next
 * job_warn, job_warnings_print or job_finish. */
void job_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the warnings that wait. Call it once skl_init has returned. */
void job_warnings_print(void);

/* Lists warnings, one to a line, that the library has printed already. */
void job_warnings_record(const char *lines);

/* Writes the list as a JSON array of strings, for a key that is indented by two spaces. */
void job_warnings_write_json(FILE *stream);

#endif
