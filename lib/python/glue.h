/* What the Python package needs beyond the public headers: MPI, whose types differ between its
 * implementations, DLPack, and skelter-osem's readers. generate.py reads this file too. */
#ifndef PYTHON_GLUE_H
#define PYTHON_GLUE_H

#include <skelter_cuda.h>
#include <skelter_pet.h>
#include <stdbool.h>

/* ---- MPI -------------------------------------------------------------------------------- */

/* On the communicator with that Fortran handle, or on MPI_COMM_WORLD if it is NULL. */
skl_status python_init(const int64_t *communicator, const char *options, skl_context **context);

/* Local. */
int python_rank_count(const skl_context *context);

/* Each flag becomes 0 unless it is set on all ranks. */
skl_status python_all_set(skl_context *context, uint8_t *flags, int count);

/* Local. Ends the job if it has other ranks, which could be waiting for this one. */
void python_abort_others(int status);

/* Local. Whether MPI has been finalized. */
bool python_mpi_has_ended(void);

/* ---- DLPack ----------------------------------------------------------------------------- */

typedef struct {
    int device; /* CUDA's number for it */
    uint8_t type_code, type_bits;
    int64_t row_length; /* the values in an element, along a second axis; 0 for no such axis */
    bool is_versioned;  /* a DLManagedTensorVersioned, and not the older DLManagedTensor */
    bool is_read_only;  /* only a versioned tensor can say so */
} python_tensor_format;

typedef struct python_tensor python_tensor;

/* Local. What a DLPack capsule holds, or NULL if memory is short. The tensor retains the part's
 * memory until it is destroyed, either here or by its deleter. */
python_tensor *python_tensor_create(const skl_cuda_part *part, const python_tensor_format *format);
void python_tensor_destroy(python_tensor *destroyed);

/* ---- Readers ---------------------------------------------------------------------------- */

typedef struct python_scan python_scan;

/* The arrays live as long as the scan. Without a scanner, it has no crystals. */
typedef struct {
    skl_pet_scanner scanner;
    const float (*normals)[3];
    skl_pet_grid grid;
    double tof_fwhm; /* in ps; 0 if the file does not say */
    bool has_tof, has_crystals;
} python_scan_facts;

/* Local. `frame` may be NULL, and so may one of the two paths. False after a failure, which
 * python_failure describes. Close the scan either way. */
bool python_scan_open(const char *events, const char *scanner, const double *frame,
                      int lmdat_fields, python_scan **opened);
python_scan_facts python_scan_describe(const python_scan *opened);
const char *python_failure(void);

/* Is given each chunk of the prompts: a vector of skl_pet_event, and one of their crystals. */
typedef bool python_sink(void *state, skl_vector *events, skl_vector *crystals);

/* Collective: the scan must be open on all ranks. After a read, closing is collective too. */
bool python_scan_read(python_scan *opened, skl_context *context, python_sink *sink, void *state);
void python_scan_close(python_scan *opened);

#endif
