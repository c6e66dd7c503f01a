#include "comm/fortran.h"

skl_status comm_from_fortran(MPI_Fint handle, MPI_Comm *converted)
{
    /* A handle cannot be converted before MPI has started, when only the world can be meant. */
    int started = 0;
    if (MPI_Initialized(&started) != MPI_SUCCESS)
        return SKL_ERR_MPI;
    *converted = started ? MPI_Comm_f2c(handle) : MPI_COMM_WORLD;
    return SKL_OK;
}
