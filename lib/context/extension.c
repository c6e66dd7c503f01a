/* The calls that let a library on top of Skelter communicate and fail as Skelter does. */
#include "context/call.h"

MPI_Comm skl_communicator(const skl_context *context)
{
    return context ? context->comm.mpi : MPI_COMM_NULL;
}

static skl_status end_job_if_asked(const skl_context *context, skl_status status)
{
    if (status != SKL_OK && (context ? context->aborts : context_all_abort()))
        comm_abort(context ? &context->comm : NULL);
    return status;
}

skl_status skl_fail(const skl_context *context, skl_status status, const char *message)
{
    if (status != SKL_OK)
        message_set("%s", message ? message : "a call failed and gave no reason");
    return end_job_if_asked(context, status);
}

skl_status skl_agree(skl_context *context, skl_status status)
{
    api_call call = call_open(context, "skl_agree");
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(context, "the context"));
    call_check(&call, "%s", "");
    if (call.stopped)
        return call_end(&call);
    /* The message already names the call that failed, so this one's name is not added. */
    status = comm_agree(&context->comm, status);
    (void)call_close(&call, SKL_OK);
    return end_job_if_asked(context, status);
}
