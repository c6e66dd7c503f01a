/* Splitting one line of a text table into its fields. Each call changes the line, and the fields
 * point into it. */
#ifndef OSEM_FIELDS_H
#define OSEM_FIELDS_H

#include "titles.h"

typedef struct {
    char *text[TITLES_MAX_COLUMNS];
    int count;          /* fields past the last that text holds are dropped */
    int filled;         /* how many are not empty */
    bool has_gap;       /* an empty cell between two values was left out */
    bool decimal_comma; /* commas do not separate in this line */
    bool commas_and_spaces;
} field_list;

/* The values of a data row, whichever separators it has. Empty cells and comments are left out. */
void fields_of_row(char *line, field_list *fields);

/* The separator of a line's cells: ';', '|', a tab, ',' or else 0. */
char fields_separator(const char *line);

/* Every cell between separators, the empty ones too. */
void fields_of_cells(char *line, char separator, field_list *fields);

/* The words of a title row. A unit that stands by itself joins the word before it, and a leading
 * label such as "columns:" is left out. */
void fields_of_words(char *line, field_list *fields);

#endif
