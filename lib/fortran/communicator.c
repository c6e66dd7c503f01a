/* The one call that Fortran cannot make itself: its communicator is not C's. */
#include "comm/fortran.h"

skl_status skl_fortran_init(MPI_Fint handle, const char *options, skl_context **context)
{
    MPI_Comm comm;
    skl_status status = comm_from_fortran(handle, &comm);
    return status == SKL_OK ? skl_init(comm, options, context) : status;
}
