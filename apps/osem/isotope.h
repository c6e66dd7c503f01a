/* Isotopes by their names. Nothing here communicates. */
#ifndef OSEM_ISOTOPE_H
#define OSEM_ISOTOPE_H

#include "events/reader.h"

/* "F-18", "f18" and "18F" are the same. The failure lists the names that are known. */
bool isotope_find(const char *name, const skl_pet_isotope **found);

/* The isotope that a scan's header names, as it is written there; empty if it names none. */
typedef struct {
    char text[32];
} isotope_name;
isotope_name isotope_of_scan(const reader *file, const char *events_path);

bool isotope_is_named(const skl_pet_isotope *isotope, const char *name);

#endif
