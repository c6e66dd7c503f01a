#include "function/kernel.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "device/kernel_info.h"
#include "device/program.h"
#include "function/build_log.h"
#include "function/outside.h"
#include "function/translate.h"
#include "function/window_types.h"
#include "kernels/atomic.cl.h"
#include "kernels/prelude.cl.h"

bool kernel_find(device *on, digest key, const char *label, launch *started)
{
    *started = (launch){.on = on, .kernel = program_find(on, key), .label = label};
    return started->kernel;
}

static void translate_log(const text *source)
{
    text log = {0};
    build_log_translate(message_buffer(), text_string(source), &log);
    if (!log.failed)
        message_set("%s", text_string(&log));
    text_free(&log);
}

skl_status kernel_build(skl_context *context, device *on, digest key, const text *body,
                        const char *name, const char *ptx_options, launch *started)
{
    const char *users_flags;
    RETURN_IF_ERROR(translate_flags(context, &users_flags));
    text source = {0}, flags = {0};
    text_format(&flags, "%s%s", on->ptx && ptx_options ? ptx_options : "", users_flags);
    text_format(&source, "#define SKL_GPU %d\n#define SKL_PTX %d\n%s", on->gpu_shapes, on->ptx,
                prelude_cl);
    text_add(&source, mentions_word(text_string(body), "skl_atomic_add") ? atomic_cl : "");
    skl_status status = type_write_definitions(context, text_string(body), &source);
    text_join(&source, body);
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

void kernel_name_function(kernel_parts *parts, const skl_function *function, text *to)
{
    text_format(to, "%s%s", function_name(function), function->suffix);
    for (size_t i = 0; i < parts->function_count; i++)
        if (digest_equal(parts->functions[i]->key, function->key))
            return;
    parts->functions[parts->function_count++] = function;
}

static skl_status write_body(skl_context *context, device *on, const kernel_request *request,
                             const kernel_parts *parts, text *body)
{
    const kernel_template *template = request->template;
    /* Said again after each function, whose own pragmas must not reach the next. */
    const char *contraction = template->contracts ? "" : "#pragma OPENCL FP_CONTRACT OFF\n";
    if (parts->outside) {
        assert(parts->function_count > 0);
        /* Inlining a function that returns a struct, as skl_at may, leaves an intrinsic that
         * Oclgrind cannot run. */
        if (strstr(on->identity.platform, "Oclgrind"))
            text_add(body, "#define always_inline unused\n");
        window_types_declare(type_latest(context), parts->window_type,
                             text_string(function_text(parts->functions[0], on)), false, body);
    }
    for (size_t i = 0; i < parts->function_count; i++) {
        text_add(body, contraction);
        text_join(body, function_text(parts->functions[i], on));
    }
    text_format(body, "%s#line 1 \"glue\"\n#define SKL_KERNEL_%s\n", contraction, template->name);
    for (size_t i = 0; i < MAX_SETTINGS && template->settings[i]; i++)
        text_format(body, "#define %s %" PRIu64 "\n", template->settings[i], request->settings[i]);
    text_join(body, &parts->glue);
    if (parts->outside) {
        const skl_function *function = parts->functions[0];
        RETURN_IF_ERROR(outside_write(context, on, function_outside_scope(function, on),
                                      function->suffix, parts->outside, body));
    }
    for (size_t i = 0; i < MAX_FILES && template->files[i]; i++)
        text_format(body, "#line 1 \"template %zu of %s\"\n%s", i + 1, template->name,
                    template->files[i]);
    return text_status(body);
}

skl_status kernel_start(skl_context *context, device *on, const kernel_request *request,
                        launch *started)
{
    uint64_t words[3 + MAX_SETTINGS] = {(uintptr_t)request->template, request->key.low,
                                        request->key.high};
    memcpy(words + 3, request->settings, sizeof request->settings);
    digest key = digest_bytes(words, sizeof words);
    if (kernel_find(on, key, request->label, started))
        return SKL_OK;

    kernel_parts parts = {0};
    text body = {0}, name = {0};
    request->write(request->subject, &parts);
    text_format(&name, "skl_%s", request->template->name);
    skl_status status = text_status(&name);
    if (status == SKL_OK)
        status = write_body(context, on, request, &parts, &body);
    if (status == SKL_OK)
        status = kernel_build(context, on, key, &body, text_string(&name),
                              request->template->ptx_options, started);
    text_free(&parts.glue);
    text_free(&body);
    text_free(&name);
    return status;
}

skl_status kernel_check_local_memory(const launch *run, uint64_t estimate)
{
    uint64_t used;
    RETURN_IF_ERROR(kernel_info_local_bytes(run, &used));
    used = used > 0 ? used : estimate;
    /* NVIDIA's driver counts a few bytes of its own, and refuses a launch by itself. */
    if (run->on->identity.kind == DEVICE_CPU && used > run->on->limits[LIMIT_LOCAL_MEMORY])
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" and its arguments take %" PRIu64
                    " bytes of local memory, but %s has only %" PRIu64,
                    run->label, used, run->on->label, run->on->limits[LIMIT_LOCAL_MEMORY]);
    return SKL_OK;
}
