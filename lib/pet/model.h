/* The model, for the files that carry out skelter_pet.h. */
#ifndef PET_MODEL_H
#define PET_MODEL_H

#include "pet/blur.h"
#include "pet/devices.h"
#include "pet/kernels.h"
#include "pet/normaliser.h"
#include "pet/records.h"

struct skl_pet_model {
    skl_context *context;
    unsigned references; /* the caller's, and one for each projector and reconstruction */
    skl_pet_settings settings;
    uint64_t voxels;
    image_geometry grid;
    int32_t size[4]; /* the grid's, as an int4 for the kernels */
    device_set devices;
    kernel_set kernels;

    uint32_t map_count;
    uint64_t map_voxels;   /* of all mu-maps together */
    skl_vector *maps, *mu; /* each one's image_geometry, and their values one map after another */

    normaliser normaliser;

    bool has_psf;
    gaussian psf;

    /* Working images, which hold nothing from one public call to the next. Like any vector, each
     * takes memory only once it is used. */
    skl_vector *sums;      /* a back projection, in 64-bit fixed point */
    skl_vector *projected; /* an image as the forward projectors read it */
    skl_vector *scratch;
};

skl_pet_model *model_retain(skl_pet_model *model);

/* Device memory that the images and the mu-maps leave free. */
uint64_t model_spare_memory(const skl_pet_model *model);

/* Fails unless the vector has a float for each voxel. `what` names the call and its argument. */
skl_status model_check_image(const skl_pet_model *model, const skl_vector *image, const char *what);

/* Fills `sums` with zeros and makes it SKL_REDUCE, so that each device adds to a copy of its own.
 * `adder` merges those copies later: ADD_64 for a vector of ulong, or ADD_32 for one of uint. */
skl_status model_start_sums(skl_pet_model *model, kernel_name adder, skl_vector *sums);

#endif
