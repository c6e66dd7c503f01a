/* Tables of numbers, as people and spreadsheets save them.
 *
 * Values are separated by semicolons, bars, tabs, or else commas and spaces; in the first three
 * cases a comma is a decimal mark. Whatever precedes the first row of numbers is skipped, as are
 * blank rows, rows of separators, and comments from a '#' on. */
#ifndef OSEM_ROWS_H
#define OSEM_ROWS_H

#include "input.h"

enum { ROWS_MAX_COLUMNS = 6 };

typedef struct {
    uint64_t start; /* the first data row's offset */
    int columns;

    /* The number of a skipped line that looks like a damaged data row; 0 if there is none. */
    uint64_t doubtful_line;
} row_table;

/* The first data row is the first that holds from least to most numbers and nothing else. */
bool rows_find(const input *file, int least, int most, row_table *table);

/* If a title row has one of the names for each column, with or without a unit, sets order[column]
 * to that name's index. Otherwise order is left as it is. The names end with NULL. */
bool rows_follow_names(const input *file, const row_table *table, const char *const *names,
                       int *order);

/* Every value is finite as a float. */
typedef bool row_visitor(void *state, const double *values);

/* Visits the rows that start from byte begin to before end; a bad one is a failure. */
bool rows_visit(const input *file, const row_table *table, uint64_t begin, uint64_t end,
                row_visitor *visit, void *state);

#endif
