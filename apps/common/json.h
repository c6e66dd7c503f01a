/* What the programs' JSON writers share. */
#ifndef APPS_JSON_H
#define APPS_JSON_H

#include <stdio.h>

/* Writes text as a JSON string, with its quotes. UTF-8 passes through, and any other byte is read
 * as Latin-1, so the result is always valid. Write errors stick to the stream. */
void json_write_string(FILE *stream, const char *text);

#endif
