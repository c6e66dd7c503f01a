/* What in a placement costs speed, or deserves a look. */
#ifndef INFO_WARNINGS_H
#define INFO_WARNINGS_H

#include "info/census.h"

typedef struct {
    int index;
    const char *kind; /* shared, idle, far or driver */
    const char *node;
    char message[NOTE_CAPACITY];
} warning;

void warnings_visit(const census *job, void (*visit)(const warning *found));

#endif
