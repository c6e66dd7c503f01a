/* The calls that involve MPI's types, which cffi cannot declare for every implementation. */
#include "glue.h"

skl_status python_init(const int64_t *communicator, const char *options, skl_context **context)
{
    return skl_init(communicator ? MPI_Comm_f2c((MPI_Fint)*communicator) : MPI_COMM_WORLD, options,
                    context);
}

int python_rank_count(const skl_context *context)
{
    int count = 0;
    return MPI_Comm_size(skl_communicator(context), &count) == MPI_SUCCESS ? count : 0;
}

skl_status python_all_set(skl_context *context, uint8_t *flags, int count)
{
    int code =
        MPI_Allreduce(MPI_IN_PLACE, flags, count, MPI_UINT8_T, MPI_MIN, skl_communicator(context));
    return code == MPI_SUCCESS ? SKL_OK : skl_fail(context, SKL_ERR_MPI, "MPI_Allreduce failed");
}

bool python_mpi_has_ended(void)
{
    int ended = 0;
    return MPI_Finalized(&ended) != MPI_SUCCESS || ended;
}

void python_abort_others(int status)
{
    int started = 0, ranks = 1;
    if (MPI_Initialized(&started) == MPI_SUCCESS && started && !python_mpi_has_ended() &&
        MPI_Comm_size(MPI_COMM_WORLD, &ranks) == MPI_SUCCESS && ranks > 1)
        (void)MPI_Abort(MPI_COMM_WORLD, status);
}
