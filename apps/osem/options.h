/* The table of skelter-osem's options, which also gives its --help. */
#ifndef OSEM_OPTIONS_H
#define OSEM_OPTIONS_H

#include "settings.h"

/* The options whose values the table cannot read by itself. */
typedef struct {
    const char *frames, *isotope, *initial;
    bool has_energy;
} raw_values;

/* Exits after --help, --version or a value that the table refuses. */
void options_parse(settings *given, raw_values *raw, int argc, char **argv);

#endif
