/* The JSON beside a corrected image, with the names that BIDS gives PET images. Local. */
#ifndef OSEM_SIDECAR_H
#define OSEM_SIDECAR_H

#include "common/output.h"
#include "run.h"

/* The image's name with .json for its ending, for the caller to free. It stays NULL if the run
 * writes none, or if another of its files has that name, which gets a warning. */
bool sidecar_choose_path(const settings *given, const scan *data, char **path);

bool sidecar_write(output *file, const run *finished);

#endif
