#include "function/function.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "context/call.h"
#include "function/kernel.h"
#include "function/outside.h"

const text *function_text(const skl_function *function, const device *on)
{
    assert(on->index < function->text_count);
    const text *own = &function->other_texts[on->index];
    return own->length > 0 ? own : &function->signature.scoped;
}

const outside_scope *function_outside_scope(const skl_function *function, const device *on)
{
    assert(on->index < function->text_count);
    bool has_own_text = function->other_texts[on->index].length > 0;
    return &function->outside_scopes[has_own_text ? on->index : 0];
}

void function_clear(skl_function *function)
{
    for (int d = 0; d < function->text_count; d++) {
        text_free(&function->other_texts[d]);
        outside_scope_free(&function->outside_scopes[d]);
    }
    free(function->outside_scopes);
    signature_free(&function->signature);
    free(function->other_texts);
    free(function->parameters);
    free(function->identity);
    *function = (skl_function){
        .link = function->link, .context = function->context, .references = function->references};
}

static void destroy(owned *link)
{
    function_clear((skl_function *)link);
    free(link);
}

skl_status function_allocate(skl_context *context, skl_function **made)
{
    RETURN_IF_ERROR(ALLOCATE(*made, 1));
    **made = (skl_function){.context = context, .references = 1};
    context_own(context, &(*made)->link, destroy);
    return SKL_OK;
}

void function_retain(skl_function *function)
{
    function->references++;
}

void function_release(skl_function *function)
{
    if (!function)
        return;
    assert(function->references > 0);
    if (--function->references > 0)
        return;
    context_disown(function->context, &function->link);
    destroy(&function->link);
}

skl_status function_require(const skl_context *context, const skl_function *function,
                            const char *what)
{
    RETURN_IF_ERROR(REQUIRED(function, what));
    if (function->context != context)
        return FAIL(SKL_ERR_ARGUMENT, "\"%s\" belongs to another context", function_name(function));
    return SKL_OK;
}

skl_status function_require_operator(const skl_context *context, const skl_function *op,
                                     const element_type *elements)
{
    RETURN_IF_ERROR(function_require(context, op, "the operator"));
    if (!op->identity)
        return FAIL(SKL_ERR_ARGUMENT, "\"%s\" has no identity; make it with skl_operator_create",
                    function_name(op));
    if (op->result.type != elements)
        return FAIL(SKL_ERR_TYPE, "operator \"%s\" joins %s, but the elements are %s",
                    function_name(op), op->result.as->declared, elements->name);
    return SKL_OK;
}

skl_status function_start_kernel(const skl_function *kernel, device *on, launch *started)
{
    if (kernel_find(on, kernel->key, function_name(kernel), started))
        return SKL_OK;
    char name[NAME_CAPACITY + SUFFIX_CAPACITY];
    (void)snprintf(name, sizeof name, "%s%s", function_name(kernel), kernel->suffix);
    return kernel_build(kernel->context, on, kernel->key, function_text(kernel, on), name, NULL,
                        started);
}

static skl_status check_work_group(const skl_function *function, size_t size)
{
    RETURN_IF_ERROR(REQUIRED(function, "the function"));
    const size_t *required = function->required_group;
    uint64_t limit = function->context->min_limits[LIMIT_WORK_GROUP];
    if (size > limit)
        return FAIL(SKL_ERR_ARGUMENT,
                    "a work-group of %zu is asked for, but a device allows only %" PRIu64, size,
                    limit);
    if (size > 0 && required[0] > 0 && (size != required[0] || required[1] * required[2] != 1))
        return FAIL(SKL_ERR_ARGUMENT,
                    "a work-group of %zu is asked for, but \"%s\" requires %zu x %zu x %zu", size,
                    function_name(function), required[0], required[1], required[2]);
    return SKL_OK;
}

const char *skl_function_type(const skl_function *function)
{
    if (function && function->result.is_void)
        return "void";
    return function && function->result.type ? function->result.type->name : NULL;
}

skl_status skl_function_set_work_group(skl_function *function, size_t size)
{
    api_call call = call_open(function ? function->context : NULL, "skl_function_set_work_group");
    call_check_same(&call, "#%" PRIu64 ", %zu", function_serial(function), size);
    if (!call.stopped)
        call_record_shared(&call, check_work_group(function, size));
    if (!call.stopped)
        function->work_group = size;
    return call_end_collective(&call);
}

skl_status skl_function_destroy(skl_function *function)
{
    api_call call = call_open(function ? function->context : NULL, "skl_function_destroy");
    call_check_same(&call, "#%" PRIu64, function_serial(function));
    if (!call.stopped)
        function_release(function);
    return call_end_collective(&call);
}
