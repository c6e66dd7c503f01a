/* The files that --normalisation takes. Nothing here communicates. */
#ifndef OSEM_NORMALISATION_H
#define OSEM_NORMALISATION_H

#include "osem/scanner/scanner.h"

typedef enum {
    NORMALISATION_NONE,
    NORMALISATION_EFFICIENCIES,
    NORMALISATION_MMR,
    NORMALISATION_CASTOR
} normalisation_kind;

/* Zeroed, there is none. */
typedef struct {
    normalisation_kind kind;
    float *values; /* as skl_pet_normalisation takes those of this kind */
    uint64_t count;
    bool holds_attenuation;
    char *data_path; /* of the file that a header names; otherwise NULL */
} normalisation;

/* A CASToR file's factors of attenuation are used only with wants_attenuation. Free the result even
 * after a failure. */
bool normalisation_read(const char *path, const scanner *machine, bool wants_attenuation,
                        normalisation *self);
void normalisation_free(normalisation *self);

/* Whether it was measured for each pair, and so holds the solid angle. */
static inline bool normalisation_is_measured(const normalisation *self)
{
    return self->kind == NORMALISATION_MMR || self->kind == NORMALISATION_CASTOR;
}

/* ---- For the readers ------------------------------------------------------------------- */

bool castor_normalisation_read(const input *header, const scanner *machine, bool wants_attenuation,
                               normalisation *self);

/* Opens the file that a header's key names. */
bool normalisation_open_data(key_list *keys, const char *key, normalisation *self, input *data);

#endif
