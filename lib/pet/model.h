/* The model, for the files that carry out skelter_pet.h. */
#ifndef PET_MODEL_H
#define PET_MODEL_H

#include "pet/blur.h"
#include "pet/corrections/normalisation.h"
#include "pet/devices.h"
#include "pet/kernels.h"
#include "pet/records.h"

struct skl_pet_model {
    skl_context *context;
    unsigned references; /* the caller's, and one for each projector and reconstruction */
    skl_pet_settings settings;
    uint64_t voxels;
    lattice grid;
    int32_t size[4]; /* the grid's, as an int4 for the kernels */
    device_set devices;
    skl_function *kernels[KERNEL_COUNT][FORM_COUNT];

    uint32_t map_count;
    uint64_t map_voxels;   /* of all mu-maps together */
    skl_vector *maps, *mu; /* their lattices, and their values one map after another */

    normaliser factors;

    bool has_psf;
    gaussian psf;

    /* Working images, which hold nothing from one public call to the next. Like any vector, each
     * takes memory only once it is used. */
    skl_vector *sums;      /* a back projection, in counts */
    skl_vector *projected; /* an image as the forward projectors read it */
    skl_vector *scratch;
};

skl_pet_model *model_retain(skl_pet_model *model);

/* Device memory that the images and the mu-maps leave free. */
uint64_t model_spare_memory(const skl_pet_model *model);

/* Fails unless the vector has a float for each voxel. `what` names the call and its argument. */
skl_status model_check_image(const skl_pet_model *model, const skl_vector *image, const char *what);

/* Makes sums a vector of zero counts for all devices to add to, with ADD_COUNTS or ADD_NARROW. */
skl_status model_start_sums(skl_pet_model *model, kernel_name adder, skl_vector *sums);

#endif
