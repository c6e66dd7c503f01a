/* skl_function_create and skl_operator_create. Each rank compiles the source, and then all ranks
 * agree on the outcome. */
#include <inttypes.h>

#include "context/call.h"
#include "function/compile.h"

/* This rank's share of the work. Release `made` after a failure too. */
static skl_status make_function(skl_context *context, const char *source, const char *identity,
                                skl_function *const *result, skl_function **made)
{
    RETURN_IF_ERROR(REQUIRED(source, "the source"));
    RETURN_IF_ERROR(REQUIRED(result, "the place for the function"));
    RETURN_IF_ERROR(function_allocate(context, made));
    return function_compile(*made, source, identity);
}

static skl_status create(api_call *call, const char *source, const char *identity,
                         skl_function **result)
{
    skl_context *context = call->context;
    digest key = digest_join_string((digest){0}, source ? source : "");
    if (identity)
        key = digest_join_string(key, identity);
    call_check_same(call, "source with hash %016" PRIx64, key.low);
    if (!call->stopped)
        call_record_shared(call, REQUIRED(context, "the context"));

    skl_function *function = NULL;
    if (call->status == SKL_OK)
        call_record_local(call, make_function(context, source, identity, result, &function));
    if (call_agree(call) && function) {
        function->serial = ++context->serial;
        *result = function;
    } else {
        function_release(function);
    }
    return call_end_collective(call);
}

skl_status skl_function_create(skl_context *context, const char *source, skl_function **function)
{
    api_call call = call_open(context, "skl_function_create");
    return create(&call, source, NULL, function);
}

skl_status skl_operator_create(skl_context *context, const char *source, const char *identity,
                               skl_function **op)
{
    api_call call = call_open(context, "skl_operator_create");
    call_record_local(&call, REQUIRED(identity, "the identity"));
    return create(&call, source, identity, op);
}
