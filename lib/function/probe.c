#include "function/probe.h"

#include "function/kernel.h"

skl_status probe(skl_context *context, device *on, const text *source, const char *label,
                 void *results, size_t bytes)
{
    RETURN_IF_ERROR(text_status(source));
    launch run;
    digest key = digest_bytes(text_string(source), source->length);
    /* NVIDIA's driver takes six times as long to link the smallest program as to compile it. */
    bool links = bytes > 0 || on->identity.platform_kind != PLATFORM_NVIDIA;
    if (!kernel_find(on, key, label, &run))
        RETURN_IF_ERROR(
            kernel_build(context, on, key, source, links ? "skl_probe" : NULL, NULL, &run));
    if (bytes == 0)
        return SKL_OK;

    uint64_t *counters = context->monitor.counters;
    uint64_t launches = counters[KERNEL_LAUNCHES], downloaded = counters[BYTES_TO_HOST];
    buffer output;
    RETURN_IF_ERROR(buffer_create(on, bytes, &output));
    launch_buffer(&run, output);
    skl_status status = buffer_fill(on, output, 0, bytes, NULL, 0);
    if (status == SKL_OK)
        status = launch_run(&run, 1, 1);
    if (status == SKL_OK)
        status = buffer_read(on, output, 0, bytes, results);
    buffer_release(on, &output);
    counters[KERNEL_LAUNCHES] = launches;
    counters[BYTES_TO_HOST] = downloaded;
    return status;
}
