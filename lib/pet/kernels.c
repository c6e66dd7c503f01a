#include "pet/kernels.h"

#include <assert.h>
#include <stdlib.h>

skl_status kernel_get(kernel_set *self, kernel_name name, int weighting, skl_function **function)
{
    assert(name < KERNEL_COUNT && weighting >= 0 && weighting < WEIGHTING_COUNT);
    skl_function **built = &self->built[name][weighting];
    skl_status status = SKL_OK;
    if (!*built) {
        const char *identity = source_identity(name);
        char *source = NULL;
        if (!source_compose(self->devices, name, weighting, &source))
            status =
                FAIL(self->context, SKL_ERR_MEMORY, "out of host memory for a kernel's source");
        status = skl_agree(self->context, status);
        if (status == SKL_OK)
            status = identity ? skl_operator_create(self->context, source, identity, built)
                              : skl_function_create(self->context, source, built);
        free(source);
    }
    *function = *built;
    return status;
}

void kernels_destroy(kernel_set *self)
{
    for (int name = 0; name < KERNEL_COUNT; name++)
        for (int weighting = 0; weighting < WEIGHTING_COUNT; weighting++)
            (void)skl_function_destroy(self->built[name][weighting]);
}

skl_status kernel_launch(kernel_set *self, kernel_name name, int weighting, size_t width,
                         size_t height, size_t group, const skl_arg *args)
{
    skl_function *kernel;
    RETURN_IF_ERROR(kernel_get(self, name, weighting, &kernel));
    return skl_launch_range(kernel, 2, (size_t[]){width, height}, (size_t[]){group, 1}, args);
}

skl_status kernel_map(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                      skl_vector *out)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(self, name, 0, &function));
    return skl_map(function, x, args, out);
}

skl_status kernel_zip(kernel_set *self, kernel_name name, skl_vector *x, skl_vector *y,
                      const skl_arg *args, skl_vector *out)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(self, name, 0, &function));
    return skl_zip(function, x, y, args, out);
}

skl_status kernel_filter(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                         skl_vector **kept)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(self, name, 0, &function));
    return skl_filter(function, x, args, kept);
}

skl_status kernel_view(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                       skl_vector **view)
{
    skl_function *function;
    RETURN_IF_ERROR(kernel_get(self, name, 0, &function));
    return skl_map_view(function, x, args, view);
}

skl_status summaries_join(kernel_set *self, skl_vector *summaries, summary *found)
{
    skl_function *join;
    RETURN_IF_ERROR(kernel_get(self, JOIN_SUMMARIES, 0, &join));
    return skl_reduce(join, summaries, NULL, sizeof *found, found);
}

skl_status kernel_summarize(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                            summary *found)
{
    skl_vector *summaries;
    RETURN_IF_ERROR(kernel_view(self, name, x, args, &summaries));
    skl_status status = summaries_join(self, summaries, found);
    discard(&summaries);
    return status;
}

skl_status kernel_summarize_into(kernel_set *self, kernel_name name, skl_vector *x,
                                 skl_vector *found)
{
    skl_function *join;
    skl_vector *summaries;
    RETURN_IF_ERROR(kernel_get(self, JOIN_SUMMARIES, 0, &join));
    RETURN_IF_ERROR(kernel_view(self, name, x, NULL, &summaries));
    skl_status status = skl_reduce_into(join, summaries, NULL, found);
    discard(&summaries);
    return status;
}
