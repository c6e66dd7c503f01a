#include "function/kernel.h"

#include <inttypes.h>

#include "device/kernel_info.h"
#include "device/program.h"
#include "function/build_log.h"
#include "function/translator.h"
#include "function/type.h"
#include "kernels/atomic.cl.h"
#include "kernels/prelude.cl.h"

bool kernel_find(device *on, digest key, const char *label, launch *started)
{
    *started = (launch){.on = on, .kernel = program_find(on, key), .label = label};
    return started->kernel;
}

/* Rewrites the compiler's log in the current message, so that it names the users' own lines. */
static void translate_log(const text *source)
{
    text log = {0};
    build_log_translate(message_buffer(), text_string(source), &log);
    if (!log.failed)
        message_set("%s", text_string(&log));
    text_free(&log);
}

skl_status kernel_build(skl_context *context, device *on, digest key, const text *code,
                        const char *name, const char *ptx_options, launch *started)
{
    const char *users_flags;
    RETURN_IF_ERROR(translate_flags(context, &users_flags));
    text source = {0}, flags = {0};
    text_format(&flags, "%s%s", on->ptx && ptx_options ? ptx_options : "", users_flags);
    text_format(&source, "#define SKL_GPU %d\n#define SKL_PTX %d\n%s", on->gpu_shapes, on->ptx,
                prelude_cl);
    text_add(&source, mentions_word(text_string(code), "skl_atomic_add") ? atomic_cl : "");
    skl_status status = type_write_definitions(context, text_string(code), &source);
    text_join(&source, code);
    if (status == SKL_OK)
        status = text_status(&source);
    if (status == SKL_OK)
        status = text_status(&flags);
    if (status == SKL_OK)
        status = program_build(on, key, text_string(&source), text_string(&flags), name,
                               started->label, &started->kernel);
    if (status == SKL_ERR_BUILD)
        translate_log(&source);
    text_free(&source);
    text_free(&flags);
    return status;
}

skl_status kernel_check_local_memory(const launch *kernel, uint64_t estimate)
{
    uint64_t used;
    RETURN_IF_ERROR(kernel_info_local_bytes(kernel, &used));
    used = used > 0 ? used : estimate;
    /* NVIDIA's driver counts a few bytes of its own, and refuses a launch by itself. */
    if (kernel->on->identity.kind == DEVICE_CPU && used > kernel->on->limits[LIMIT_LOCAL_MEMORY])
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" and its arguments take %" PRIu64
                    " bytes of local memory, but %s has only %" PRIu64,
                    kernel->label, used, kernel->on->label, kernel->on->limits[LIMIT_LOCAL_MEMORY]);
    return SKL_OK;
}
