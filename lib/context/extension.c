/* The calls that let a library on top of Skelter communicate and fail as Skelter does. */
#include "context/call.h"

MPI_Comm skl_communicator(const skl_context *context)
{
    return context ? context->comm.mpi : MPI_COMM_NULL;
}

skl_status skl_fail(const skl_context *context, skl_status status, const char *message)
{
    if (status != SKL_OK) {
        message_set("%s", message ? message : "a call failed and gave no reason");
        context_abort_if_asked(context);
    }
    return status;
}

skl_status skl_agree(skl_context *context, skl_status status)
{
    api_call call = call_open(context, "skl_agree");
    call_record_shared(&call, REQUIRED(context, "the context"));
    call_check_same(&call, "%s", "");
    if (call.stopped)
        return call_end_collective(&call);
    status = comm_agree(&context->comm, status);
    /* The message already names the call that failed, so this one's name is not added. */
    (void)call_end_local(&call, SKL_OK);
    if (status != SKL_OK)
        context_abort_if_asked(context);
    return status;
}
