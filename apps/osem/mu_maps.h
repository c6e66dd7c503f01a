/* The attenuation maps of a run. Their sum is the attenuation. */
#ifndef OSEM_MU_MAPS_H
#define OSEM_MU_MAPS_H

#include "common/command_line.h"
#include "files/volume.h"

typedef struct {
    const char *path;
    volume image;            /* in 1/cm, and not negative */
    double to_indices[3][4]; /* the inverse of its affine */
} mu_map;

/* Zeroed, it is empty. */
typedef struct {
    mu_map at[COMMAND_LIST_CAPACITY];
    int count;
} mu_map_list;

/* Local. Free the list whether or not this succeeds. */
bool mu_maps_read(const command_list *paths, mu_map_list *self);
void mu_maps_free(mu_map_list *self);

/* Collective. Does nothing for an empty list. */
bool mu_maps_hand_over(const mu_map_list *self, skl_pet_model *model);

#endif
