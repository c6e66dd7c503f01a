/* Fortran's handle of a communicator, as C's. This file is built into libskelter_fortran, which
 * cannot call libskelter's internal functions. */
#ifndef COMM_FORTRAN_H
#define COMM_FORTRAN_H

#include "skelter.h"

__attribute__((visibility("hidden"))) skl_status comm_from_fortran(MPI_Fint handle,
                                                                   MPI_Comm *converted);

#endif
