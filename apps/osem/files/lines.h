/* The lines of a text file in UTF-8, an 8-bit encoding or UTF-16, with LF, CRLF or CR endings.
 * Any range of the file can be read by itself, so that ranks can share the work. */
#ifndef OSEM_LINES_H
#define OSEM_LINES_H

#include "input.h"

enum { LINES_MAX_LENGTH = 1 << 14 }; /* with the final zero */

/* line may be changed. It has no byte-order mark and no ending, and typographic minus signs and
 * spaces have become plain ones. offset is where it starts in the file. */
typedef bool line_visitor(void *state, char *line, uint64_t offset);

/* Visits the lines that are not empty and start at a byte from begin to before end. A visitor's
 * failure ends the visit, and its message gains the file's name and the line's number. */
bool lines_visit(const input *file, uint64_t begin, uint64_t end, line_visitor *visit, void *state);

/* From 1. Reads everything before offset, so it is meant for messages. */
uint64_t lines_number_at(const input *file, uint64_t offset);

/* Removes blanks and quotation marks from both ends. */
char *text_trim(char *text);

/* A whole string as a decimal number, which may be infinite or not a number. */
bool text_to_number(const char *text, bool decimal_comma, double *number);

#endif
