/* What CASToR's two descriptions of a scanner, .hscan and .geom, have in common. */
#ifndef OSEM_CASTOR_KEYS_H
#define OSEM_CASTOR_KEYS_H

#include "scanner.h"

enum { CASTOR_MAX_LAYERS = 16 };

/* A layer's crystals follow those of the one before. */
typedef struct {
    uint64_t count, all_crystals;
    double crystals[CASTOR_MAX_LAYERS];
} layer_list;

/* Gives the layers their sizes, and the scanner its crystals' centres and orientations. */
typedef bool crystal_source(key_list *keys, layer_list *layers, scanner *self);

bool castor_scanner_read(const input *file, crystal_source *find_crystals, scanner *self);

/* Whether the layers hold the number of crystals that the header promises. */
bool castor_check_layers(const key_list *keys, const layer_list *layers);

#endif
