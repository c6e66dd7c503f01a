/* NumPy's .npy files, versions 1 to 3, as tables: a row is one index along the first axis. */
#ifndef OSEM_NPY_H
#define OSEM_NPY_H

#include "numbers.h"
#include "titles.h"

#include "common/output.h"

/* One of the wanted fields of a structured array. */
typedef struct {
    number_type type;
    bool swapped;
    size_t offset;
    double to_mm;
} npy_field;

typedef struct {
    number_type type;
    bool swapped, fortran_order;
    int dimensions;    /* 1 to 3 */
    uint64_t shape[3]; /* 1 past the last dimension */
    uint64_t rows, columns;
    uint64_t data_offset;
    char description[96]; /* for messages: "100 x 6 float32" */

    /* A structured array reads as a table of its wanted fields in float64. */
    size_t record_size; /* 0 for a plain array */
    npy_field fields[TITLES_MAX_WANTED];
} npy_array;

bool npy_recognise(const input *file);

/* Also checks that the file's size is the array's. wanted is NULL where a structured array has no
 * meaning, and has no optional column. */
bool npy_read_header(const input *file, const wanted_columns *wanted, npy_array *array);

/* Rows in C order and in this machine's byte order, whatever the file's. */
bool npy_read_rows(const input *file, const npy_array *array, uint64_t first, size_t count,
                   void *rows);

/* The start of a float32 file; one column makes a one-dimensional array. */
bool npy_write_header(output *file, uint64_t rows, unsigned columns);

/* ---- For npy.c, from npy_fields.c ------------------------------------------------------- */

/* Reads the header's list of fields, which it overwrites with blanks. */
bool npy_parse_fields(char *list, const wanted_columns *wanted, npy_array *array);
bool npy_read_fields(const input *file, const npy_array *array, uint64_t first, size_t count,
                     double *rows);

#endif
