/* The public calls on images. */
#include "pet/model.h"

#include <math.h>
#include <stdlib.h>

skl_status skl_pet_image_create(skl_pet_model *model, skl_vector **image)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    return skl_vector_create(model->context, "float", model->voxels, image);
}

/* Exchanges the fastest and the slowest axis of the SKL_COPY image in model->projected, which has
 * these extents. */
static skl_status transpose(skl_pet_model *model, int32_t fastest, int32_t slowest, skl_vector *out)
{
    skl_vector *indices;
    RETURN_IF_ERROR(skl_index_view(model->context, model->voxels, &indices));
    skl_status status = kernel_map(&model->kernels, TRANSPOSE_VOXEL, indices,
                                   SKL_ARGS(skl_whole(model->projected), skl_int(fastest),
                                            skl_int(model->size[1]), skl_int(slowest)),
                                   out);
    discard(&indices);
    return status;
}

/* Filling first spares the devices an exchange of what the vector held. */
static skl_status clear_projected(skl_pet_model *model)
{
    const float zero = 0;
    RETURN_IF_ERROR(skl_vector_fill(model->projected, &zero, sizeof zero));
    return skl_vector_distribute(model->projected, SKL_COPY);
}

skl_status skl_pet_image_write(skl_pet_model *model, const float *values, skl_vector *image)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(REQUIRED(model->context, values));
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_image_write: the image"));
    RETURN_IF_ERROR(clear_projected(model));
    RETURN_IF_ERROR(skl_vector_write(model->projected, 0, model->voxels, values));
    return transpose(model, model->size[0], model->size[2], image);
}

skl_status skl_pet_image_read(skl_pet_model *model, skl_vector *image, float *values)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(REQUIRED(model->context, values));
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_image_read: the image"));
    RETURN_IF_ERROR(clear_projected(model));
    RETURN_IF_ERROR(skl_vector_copy(image, model->projected));
    RETURN_IF_ERROR(transpose(model, model->size[2], model->size[0], model->scratch));
    return skl_vector_read(model->scratch, 0, model->voxels, values);
}

skl_status skl_pet_image_blur(skl_pet_model *model, skl_vector *image, double fwhm, skl_vector *out)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_image_blur: the image"));
    RETURN_IF_ERROR(model_check_image(model, out, "skl_pet_image_blur: the output"));
    if (!(fwhm >= 0))
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_image_blur: the width is %g, and must be 0 or more", fwhm);
    if (fwhm == 0)
        return image == out ? SKL_OK : kernel_map(&model->kernels, COPY_FLOAT, image, NULL, out);
    gaussian filter;
    skl_status status = gaussian_create(model->context, &model->settings.grid, fwhm, &filter);
    if (status == SKL_OK)
        status = gaussian_apply(&model->kernels, &filter, image, out);
    gaussian_destroy(&filter);
    return status;
}

/* A table with a byte for each column of voxels along z. It is made on the host, whose double
 * precision decides for the voxels that lie on the rim. */
static skl_status make_view_table(const skl_pet_model *model, double radius, skl_vector **table)
{
    const skl_pet_grid *grid = &model->settings.grid;
    uint64_t count = (uint64_t)grid->size[0] * grid->size[1];
    uint8_t *in_view;
    RETURN_IF_ERROR(ALLOCATE(model->context, in_view, count));
    for (uint64_t column = 0; column < count; column++) {
        const uint64_t index[2] = {column / grid->size[1], column % grid->size[1]};
        double at[2];
        for (int axis = 0; axis < 2; axis++)
            at[axis] = grid->center[axis] +
                       ((double)index[axis] - (grid->size[axis] - 1) / 2.0) * grid->voxel[axis];
        in_view[column] = hypot(at[0], at[1]) <= radius;
    }
    skl_status status = make_table(model->context, "uchar", count, in_view, table);
    free(in_view);
    return status;
}

skl_status skl_pet_image_mask(skl_pet_model *model, skl_vector *image, double radius)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_image_mask: the image"));
    if (!(radius >= 0))
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_image_mask: the radius is %g, and must be 0 or more", radius);
    skl_vector *in_view = NULL, *indices = NULL;
    skl_status status = make_view_table(model, radius, &in_view);
    if (status == SKL_OK)
        status = skl_index_view(model->context, model->voxels, &indices);
    if (status == SKL_OK)
        status = kernel_zip(&model->kernels, MASK_VOXEL, image, indices,
                            SKL_ARGS(skl_whole(in_view), skl_int(model->size[2])), image);
    discard(&indices);
    discard(&in_view);
    return status;
}
