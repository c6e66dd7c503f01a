/* NumPy's .npy files, versions 1 to 3, as tables: a row is one index along the first axis. */
#ifndef OSEM_NPY_H
#define OSEM_NPY_H

#include "numbers.h"

#include "common/output.h"

typedef struct {
    number_type type;
    bool swapped, fortran_order;
    int dimensions;    /* 1 to 3 */
    uint64_t shape[3]; /* 1 past the last dimension */
    uint64_t rows, columns;
    uint64_t data_offset;
    char description[96]; /* for messages: "100 x 6 float32" */
} npy_array;

bool npy_recognise(const input *file);

/* Also checks that the file's size is the array's. */
bool npy_read_header(const input *file, npy_array *array);

/* Rows in C order and in this machine's byte order, whatever the file's. */
bool npy_read_rows(const input *file, const npy_array *array, uint64_t first, size_t count,
                   void *rows);

/* The start of a float32 file; one column makes a one-dimensional array. */
bool npy_write_header(output *file, uint64_t rows, unsigned columns);

#endif
