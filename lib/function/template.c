#include "function/template.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "function/kernel_constants.cl.h"
#include "function/outside.h"
#include "function/window_types.h"

void kernel_name_function(kernel_parts *parts, const skl_function *function, text *to)
{
    text_format(to, "%s%s", function_name(function), function->suffix);
    for (size_t i = 0; i < parts->function_count; i++)
        if (digest_equal(parts->functions[i]->key, function->key))
            return;
    assert(parts->function_count < MAX_FUNCTIONS);
    parts->functions[parts->function_count++] = function;
}

static skl_status write_code(skl_context *context, device *on, const kernel_request *request,
                             const kernel_parts *parts, text *code)
{
    const kernel_template *template = request->template;
    /* Repeated before each function and before the template, since a function's own pragma would
     * otherwise stay in force after it. */
    const char *contraction = template->may_contract ? "" : "#pragma OPENCL FP_CONTRACT OFF\n";
    if (parts->outside) {
        assert(parts->function_count > 0);
        /* Inlining a function that returns a struct, as skl_at may, leaves an intrinsic that
         * Oclgrind cannot run. */
        if (strstr(on->identity.platform, "Oclgrind"))
            text_add(code, "#define always_inline unused\n");
        window_types_declare(type_latest(context), parts->window_type,
                             text_string(function_text(parts->functions[0], on)), false, code);
    }
    for (size_t i = 0; i < parts->function_count; i++) {
        text_add(code, contraction);
        text_join(code, function_text(parts->functions[i], on));
    }
    text_format(code, "%s#line 1 \"constants\"\n%s", contraction, kernel_constants_cl);
    text_format(code, "#line 1 \"glue\"\n#define SKL_KERNEL_%s\n", template->name);
    for (const kernel_setting *next = request->settings; next && next->name; next++)
        text_format(code, "#define %s %" PRIu64 "\n", next->name, next->value);
    text_join(code, &parts->glue);
    if (parts->outside) {
        const skl_function *function = parts->functions[0];
        RETURN_IF_ERROR(outside_write(context, on, function_outside_scope(function, on),
                                      function->suffix, parts->outside, code));
    }
    for (size_t i = 0; i < MAX_FILES && template->files[i]; i++)
        text_format(code, "#line 1 \"template %zu of %s\"\n%s", i + 1, template->name,
                    template->files[i]);
    return text_status(code);
}

/* This runs on every launch. So it hashes the addresses of the template and of the settings' names,
 * which are static, and not their text. */
static digest key_of(const kernel_request *request)
{
    uint64_t words[3 + 2 * MAX_SETTINGS];
    size_t count = 0;
    words[count++] = (uintptr_t)request->template;
    words[count++] = request->key.low;
    words[count++] = request->key.high;
    for (const kernel_setting *next = request->settings; next && next->name; next++) {
        assert(next - request->settings < MAX_SETTINGS);
        words[count++] = (uintptr_t)next->name;
        words[count++] = next->value;
    }
    return digest_bytes(words, count * sizeof *words);
}

skl_status kernel_start(skl_context *context, device *on, const kernel_request *request,
                        launch *started)
{
    digest key = key_of(request);
    if (kernel_find(on, key, request->label, started))
        return SKL_OK;

    kernel_parts parts = {0};
    text code = {0}, name = {0};
    request->write(request->subject, &parts);
    text_format(&name, "skl_%s", request->template->name);
    skl_status status = text_status(&name);
    if (status == SKL_OK)
        status = write_code(context, on, request, &parts, &code);
    if (status == SKL_OK)
        status = kernel_build(context, on, key, &code, text_string(&name),
                              request->template->ptx_options, started);
    text_free(&parts.glue);
    text_free(&code);
    text_free(&name);
    return status;
}
