/* CASToR's description of a scanner: a .hscan header, and its crystals in the .lut beside it. */
#include "castor_keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_layer_sizes(key_list *keys, layer_list *layers)
{
    layers->crystals[0] = (double)layers->all_crystals;
    if (layers->count == 1)
        return true;
    const char *key = "number of crystals in layer";
    key = keys_text(keys, key) ? key : "number of crystals in layer(s)";
    return keys_require(keys, key) && keys_numbers(keys, key, layers->count, layers->crystals) &&
           castor_check_layers(keys, layers);
}

static bool read_crystals(key_list *keys, layer_list *layers, scanner *self)
{
    const char *header_path = keys->path;
    const char *dot = strrchr(header_path, '.');
    int stem = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - header_path) : strlen(header_path));
    char *path = NULL;
    if (asprintf(&path, "%.*s.LUT", stem, header_path) < 0)
        return FAIL("out of memory for the name of the .lut beside %s", header_path);
    if (access(path, F_OK) != 0)
        memcpy(path + stem, ".lut", sizeof ".lut");
    bool ok =
        read_layer_sizes(keys, layers) && lut_read(path, layers->all_crystals, header_path, self);
    free(path);
    return ok;
}

bool hscan_read(const input *file, scanner *self)
{
    return castor_scanner_read(file, read_crystals, self);
}
