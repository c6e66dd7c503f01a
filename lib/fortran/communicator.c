/* The one call that Fortran cannot make itself: its communicator is not C's. */
#include "skelter.h"

skl_status skl_fortran_init(MPI_Fint comm, const char *options, skl_context **context)
{
    /* A handle cannot be converted before MPI has started, when only the world can be meant. */
    int started = 0;
    if (MPI_Initialized(&started) != MPI_SUCCESS)
        return SKL_ERR_MPI;
    return skl_init(started ? MPI_Comm_f2c(comm) : MPI_COMM_WORLD, options, context);
}
