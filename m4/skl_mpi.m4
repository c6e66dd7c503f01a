dnl SKL_WRAPPER_FLAGS(wrapper, NAME)
dnl Sets NAME_CFLAGS and NAME_LIBS, unless the user has, to what an MPI compiler wrapper adds.
AC_DEFUN([SKL_WRAPPER_FLAGS],
[skl_compile= skl_link=
for skl_word in `$1 -show 2>&AS_MESSAGE_LOG_FD`; do
    AS_CASE([$skl_word],
            [-I*|-D*], [skl_compile="$skl_compile $skl_word"],
            [-L*|-l*|-Wl,*|-pthread], [skl_link="$skl_link $skl_word"])
done
: "${$2_CFLAGS=$skl_compile}" "${$2_LIBS=$skl_link}"])

dnl The wrapper is asked for its flags rather than used as the compiler, so that CC stays the
dnl user's choice and skelter.pc can pass the flags on. A CC that knows MPI itself needs none.
AC_DEFUN([SKL_MPI],
[AC_ARG_VAR([MPICC], [the C wrapper of the MPI to use @<:@mpicc@:>@])
AC_ARG_VAR([MPIEXEC], [its launcher, for tests])
AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of the wrapper's])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of the wrapper's])
if test -z "$MPICC"; then
    AC_MSG_CHECKING([whether $CC brings MPI itself])
    SKL_LINKS([], [], [mpi.h], [MPI_Comm_split_type], [MPICC=$CC], [MPICC=mpicc])
fi
SKL_WRAPPER_FLAGS([$MPICC], [MPI])
AC_MSG_CHECKING([for MPI through $MPICC])
SKL_LINKS([$MPI_CFLAGS], [$MPI_LIBS], [mpi.h], [MPI_Comm_split_type], [],
          [SKL_MISSING([MPI], [libopenmpi-dev], [openmpi-devel])])
AC_SUBST([MPI_SYSTEM_CFLAGS], [`echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem /g'`])

skl_cppflags=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $MPI_CFLAGS"
AC_CHECK_DECL([OPEN_MPI], [MPI_FLAVOUR=openmpi],
              [AC_CHECK_DECL([MPICH_NUMVERSION], [MPI_FLAVOUR=mpich], [MPI_FLAVOUR=mpi],
                             [@%:@include <mpi.h>])], [@%:@include <mpi.h>])
CPPFLAGS=$skl_cppflags
AC_SUBST([MPI_FLAVOUR])
SKL_MPI_SIBLING([MPIEXEC], [mpiexec])])

dnl SKL_MPI_SIBLING(VARIABLE, program)
dnl The program of the same MPI as MPICC: mpiexec.mpich for mpicc.mpich, say.
AC_DEFUN([SKL_MPI_SIBLING],
[AS_CASE([$MPICC], [*mpicc*], [: "${$1:=`echo "$MPICC" | sed 's/\(.*\)mpicc/\1$2/'`}"],
         [: "${$1:=$2}"])])

AC_DEFUN([SKL_FORTRAN],
[AC_ARG_VAR([MPIFC], [the Fortran wrapper of the same MPI])
SKL_MPI_SIBLING([MPIFC], [mpifort])
SKL_WRAPPER_FLAGS([$MPIFC], [MPI_FORTRAN])
AC_SUBST([MPI_FORTRAN_CFLAGS])
AC_SUBST([MPI_FORTRAN_LIBS])
AC_MSG_CHECKING([for Fortran 2018 with mpi_f08])
AC_LANG_PUSH([Fortran])
ac_ext=f90
skl_fcflags=$FCFLAGS skl_libs=$LIBS
FCFLAGS="$FCFLAGS $MPI_FORTRAN_CFLAGS" LIBS="$MPI_FORTRAN_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_SOURCE([[
program probe
    use mpi_f08
    call MPI_Init()
contains
    subroutine takes_anything(x)
        type(*) :: x(..)
    end subroutine
end program]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); SKL_LACKS([gfortran])])
FCFLAGS=$skl_fcflags LIBS=$skl_libs
AC_LANG_POP([Fortran])])
