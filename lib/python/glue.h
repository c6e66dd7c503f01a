/* What the Python package needs beyond the public headers: MPI, whose types differ between its
 * implementations, and skelter-osem's readers. generate.py reads this file too. */
#ifndef PYTHON_GLUE_H
#define PYTHON_GLUE_H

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

/* Local. Any of the pointers may be NULL, but one of the paths. False after a failure, which
 * python_failure describes. Close the scan either way. */
bool python_scan_open(const char *events, const char *scanner, const double *frame,
                      int lmdat_fields, python_scan **opened);
python_scan_facts python_scan_describe(const python_scan *opened);
const char *python_failure(void);

/* Is given each chunk of the prompts: a vector of skl_pet_event, and one of their crystals. */
typedef bool python_sink(void *state, skl_vector *events, skl_vector *crystals);

/* Collective, once it is open on all ranks, and so is closing it afterwards. */
bool python_scan_read(python_scan *opened, skl_context *context, python_sink *sink, void *state);
void python_scan_close(python_scan *opened);

#endif
