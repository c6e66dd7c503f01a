#include "function/translator.h"

#include <stdlib.h>

static void destroy_translator(owned *link)
{
    translator *own = (translator *)link;
    for (int d = 0; d < own->device_count; d++)
        predefined_free(&own->predefined[d]);
    build_options_free(&own->options);
    free(own);
}

/* The translator is found among the objects that the context owns, by its destructor. */
skl_status translator_get(skl_context *context, translator **found)
{
    owned *link = context->latest;
    while (link && link->destroy != destroy_translator)
        link = link->earlier;
    *found = (translator *)link;
    if (link)
        return SKL_OK;
    translator *made =
        allocate_zeroed(1, sizeof *made + (size_t)context->local_count * sizeof *made->predefined);
    if (!made)
        return SKL_ERR_MEMORY;
    made->device_count = context->local_count;
    skl_status status =
        build_options_parse(options_get(&context->options, OPTION_BUILD_OPTIONS), &made->options);
    if (status != SKL_OK) {
        destroy_translator(&made->link);
        return status;
    }
    if (made->options.loose_math && context->comm.rank == 0)
        monitor_warn(
            &context->monitor,
            "build_options has %s, so the bits of floating-point results may depend on the "
            "number of ranks and devices",
            made->options.loose_math);
    context_own(context, &made->link, destroy_translator);
    *found = made;
    return SKL_OK;
}

skl_status translate_flags(skl_context *context, const char **flags)
{
    translator *own;
    RETURN_IF_ERROR(translator_get(context, &own));
    *flags = text_string(&own->options.flags);
    return SKL_OK;
}
