/* The public calls for normalisation. */
#include "pet/model.h"

skl_status skl_pet_model_set_normalisation(skl_pet_model *model, const skl_pet_scanner *scanner,
                                           const skl_pet_normalisation *normalisation)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    if (normalisation)
        RETURN_IF_ERROR(REQUIRED(model->context, scanner));
    normaliser made = {0};
    if (normalisation) {
        /* The new table may take the place of the old one. */
        uint64_t spare = model_spare_memory(model) + model->normaliser.bytes;
        skl_status status = normaliser_create(model->context, scanner, normalisation, spare, &made);
        if (status != SKL_OK) {
            normaliser_destroy(&made);
            return status;
        }
    }
    normaliser_destroy(&model->normaliser);
    model->normaliser = made;
    return SKL_OK;
}

skl_status skl_pet_normalise(skl_pet_model *model, skl_vector *pairs, skl_vector *events)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(check_events_and_pairs(model->context, __func__, pairs, events));
    const normaliser *factors = &model->normaliser;
    if (!factors->faces)
        return SKL_OK;
    return kernel_zip(
        &model->kernels, NORMALISE_EVENT, events, pairs,
        SKL_ARGS(BY_VALUE(factors->settings), skl_whole(factors->faces), skl_whole(factors->table)),
        events);
}
