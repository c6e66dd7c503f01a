/* The files of a scan whose photons are followed. */
#ifndef OSEM_COINCIDENCES_H
#define OSEM_COINCIDENCES_H

#include "acquisition.h"

#include "common/output.h"

/* Any but the events may be closed, and is then left out. */
typedef struct {
    output *events, *tof, *kinds, *efficiencies;
} coincidence_files;

/* Whether a file of this name gets SAFIR's list mode, with times and delayed events. Any other gets
 * the prompts' end points, as .npy. */
bool coincidences_are_timed(const char *path);

/* Runs the scan to its end. */
bool coincidences_write(acquisition *scan, const coincidence_files *files);

#endif
