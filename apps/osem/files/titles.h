/* Finds the wanted columns of a table by their titles, in text and in structured arrays. What a
 * wanted column means, such as x1, is its *role*. Roles are numbered in the order in which the
 * reader wants their values. */
#ifndef OSEM_TITLES_H
#define OSEM_TITLES_H

#include <stdbool.h>

enum { TITLES_MAX_WANTED = 6, TITLES_MAX_COLUMNS = 256 };

typedef struct {
    int count;        /* of roles */
    int optional;     /* the role that may be absent, or -1 */
    int first_length; /* this role and those after it are lengths, and may have a unit */

    /* Each row has a title for every role; the usual ones come first. A row of NULL ends them. */
    const char *const (*namings)[TITLES_MAX_WANTED];
} wanted_columns;

/* Where a table has each role. */
typedef struct {
    int column[TITLES_MAX_WANTED];   /* -1 if it is absent */
    double to_mm[TITLES_MAX_WANTED]; /* the factor for its values */
    int found;                       /* how many are present */
} column_choice;

/* Titles match in any letter case and punctuation, and a length's may end in its unit. Others are
 * passed over. Returns whether every column that is needed is named, and named once; if not, the
 * choice is that of the naming which came closest. */
bool titles_choose(const wanted_columns *wanted, char *const *titles, int count,
                   column_choice *choice);

/* For a table without titles: the wanted order, without the optional column if count is short. */
column_choice titles_assume(const wanted_columns *wanted, int count);

/* The usual name of the first needed column that the choice lacks; NULL if it lacks none. */
const char *titles_missing(const wanted_columns *wanted, const column_choice *choice);

/* The mm in a unit of length such as "(cm)"; 0 if the text is no such unit. */
double titles_unit(const char *text);

#endif
