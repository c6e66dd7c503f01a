/* Splitting one line of a text table into its fields. Each call changes the line, and the fields
 * point into it. */
#ifndef OSEM_FIELDS_H
#define OSEM_FIELDS_H

#include "titles.h"

typedef struct {
    char *text[TITLES_MAX_COLUMNS];
    int count;              /* any past TITLES_MAX_COLUMNS are dropped */
    int filled;             /* how many are not empty */
    bool has_gap;           /* an empty cell between two values was left out */
    bool decimal_comma;     /* something else separates the cells, so a comma is a decimal mark */
    bool commas_and_spaces; /* both separate values here, as in "1,5 2,5"; for a hint */
} field_list;

/* Splits a data row into its values. A cell is what stands between two separators, and may hold
 * several values with blanks between them. Empty cells and a comment are left out. */
void fields_of_row(char *line, field_list *fields);

/* The separator of a line's cells. It is ';' or '|' if the line has one, or else a tab, or else
 * ',', or else 0. A tab beside a comma is only padding. */
char fields_separator(const char *line);

/* Every cell between separators, the empty ones too. */
void fields_of_cells(char *line, char separator, field_list *fields);

/* The words of a title row. A unit that stands by itself joins the word before it, and a leading
 * label such as "columns:" is left out. */
void fields_of_words(char *line, field_list *fields);

#endif
