/* What in a placement costs speed, or deserves a look. */
#ifndef INFO_WARNINGS_H
#define INFO_WARNINGS_H

#include "info/report.h"

typedef struct {
    int index;        /* how many warnings came before it */
    const char *kind; /* shared, idle, far, mixed or driver */
    const char *node;
    char message[NOTE_CAPACITY];
} warning;

/* Calls `visit` for each warning in turn. */
void warnings_visit(const job_report *job, void (*visit)(const warning *found));

#endif
