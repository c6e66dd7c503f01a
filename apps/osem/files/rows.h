/* Tables of numbers, as people and spreadsheets save them.
 *
 * Values are separated by semicolons, bars, tabs, or else commas and spaces; in the first three
 * cases a comma is a decimal mark. A title row says which columns are the wanted ones, and others
 * are then passed over. Whatever else precedes the first data row is skipped, as are blank rows,
 * rows of separators, and comments from a '#' on. */
#ifndef OSEM_ROWS_H
#define OSEM_ROWS_H

#include "input.h"
#include "titles.h"

/* The numbers of skipped lines that the user should hear of; 0 where there is none. */
typedef struct {
    uint64_t damaged_row;   /* it looks like data, but cannot be read */
    uint64_t unknown_title; /* it looks like the columns' titles, but could not be used */
} skipped_lines;

typedef struct {
    const wanted_columns *wanted;
    uint64_t start; /* the first data row's offset */
    int columns;    /* in each row, wanted or not */
    char separator; /* if not 0, rows are split at this alone, and empty cells count as columns */
    column_choice choice;
    skipped_lines skipped;
} row_table;

/* The first data row is the first that has a number in each wanted column, and as many columns as
 * its title row. Without titles it has the wanted columns and no others. */
bool rows_find(const input *file, const wanted_columns *wanted, row_table *table);

/* Values come in the wanted order, with lengths in mm and 0 for an absent column. Each is finite
 * as a float. */
typedef bool row_visitor(void *state, const double *values);

/* Visits the rows that start from byte begin to before end; a bad one is a failure. */
bool rows_visit(const input *file, const row_table *table, uint64_t begin, uint64_t end,
                row_visitor *visit, void *state);

#endif
