/* The attenuation maps of a run. Their sum is the attenuation. */
#ifndef OSEM_MU_MAPS_H
#define OSEM_MU_MAPS_H

#include "common/command_line.h"
#include "files/volume.h"
#include "scanner/scanner.h"

typedef struct {
    const char *path;
    volume image;             /* in 1/cm, not negative, and in the scanner's axes */
    double to_indices[3][4];  /* the inverse of its affine */
    double file_affine[3][4]; /* as the file has it */
} mu_map;

/* Zeroed, it is empty. */
typedef struct {
    mu_map at[COMMAND_LIST_CAPACITY];
    int count;
} mu_map_list;

/* Local. A map that does not name its axes is in the given ones. Free the list whether or not this
 * succeeds. */
bool mu_maps_read(const command_list *paths, orientation axes, const scanner *machine,
                  mu_map_list *self);
void mu_maps_free(mu_map_list *self);

/* Collective. Does nothing for an empty list. */
bool mu_maps_hand_over(const mu_map_list *self, skl_pet_model *model);

#endif
