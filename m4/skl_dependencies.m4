dnl SKL_MISSING(what, Debian package, Fedora package)
dnl Stops at a dependency that the library cannot do without.
AC_DEFUN([SKL_MISSING],
[AC_MSG_ERROR([$1 was not found: install the package $2 (Debian, Ubuntu) or $3 (Fedora, RHEL)])])

dnl SKL_OPTIONAL(name, CONDITIONAL, what it builds, checks)
dnl Offers --with-name and --without-name, and sets HAVE_CONDITIONAL unless the checks call
dnl SKL_LACKS. A part that was asked for and cannot be built is an error.
AC_DEFUN([SKL_OPTIONAL],
[AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $3])],
             [skl_wanted=$withval], [skl_wanted=auto])
skl_lacking=
skl_answer=no
if test "x$skl_wanted" != xno; then
    $4
    if test -z "$skl_lacking"; then
        skl_answer=yes
    elif test "x$skl_wanted" = xauto; then
        skl_answer="no; install$skl_lacking"
    else
        AC_MSG_ERROR([--with-$1 needs these Debian packages, or their like:$skl_lacking])
    fi
fi
AM_CONDITIONAL([HAVE_$2], [test "$skl_answer" = yes])
skl_summary="$skl_summary
  $3: $skl_answer"])

dnl SKL_LACKS(Debian package)
AC_DEFUN([SKL_LACKS], [skl_lacking="$skl_lacking $1"])

dnl SKL_LINKS(cflags, libs, header, function, if so, if not)
AC_DEFUN([SKL_LINKS],
[skl_cppflags=$CPPFLAGS skl_libs=$LIBS
CPPFLAGS="$CPPFLAGS $1" LIBS="$2 $LIBS"
AC_LINK_IFELSE([AC_LANG_SOURCE([[#define CL_TARGET_OPENCL_VERSION 120
#include <$3>
#ifndef $4
void $4_alias(void) __asm__("$4");
int main(void) { $4_alias(); return 0; }
#else
int main(void) { return 0; }
#endif]])], [skl_links=yes], [skl_links=no])
CPPFLAGS=$skl_cppflags LIBS=$skl_libs
AC_MSG_RESULT([$skl_links])
AS_IF([test $skl_links = yes], [$5], [$6])])

dnl SKL_LIBRARY(NAME, pkg-config module, usual libs, header, function, if found, if not)
dnl Sets NAME_CFLAGS and NAME_LIBS: from the user, else from pkg-config, else to the usual ones.
AC_DEFUN([SKL_LIBRARY],
[AC_ARG_VAR([$1_CFLAGS], [compiler flags for $4])
AC_ARG_VAR([$1_LIBS], [linker flags for $4])
AC_MSG_CHECKING([for $2])
if $PKG_CONFIG --exists "$2"; then
    : "${$1_CFLAGS:=`$PKG_CONFIG --cflags "$2"`}" "${$1_LIBS:=`$PKG_CONFIG --libs "$2"`}"
fi
: "${$1_LIBS:=$3}"
SKL_LINKS([$$1_CFLAGS], [$$1_LIBS], [$4], [$5], [$6], [$7])])

dnl nifticlib's headers include each other without their folder, and it has no pkg-config file.
AC_DEFUN([SKL_NIFTI_HEADERS],
[skl_folder=`echo '@%:@include <nifti/nifti2.h>' | $CC $CPPFLAGS $NIFTI_CFLAGS -E - |
    sed -n 's|^@%:@ 1 "\(.*\)/nifti2\.h".*|\1|p' | sed 1q`
NIFTI_CFLAGS="$NIFTI_CFLAGS -isystem $skl_folder"])

dnl SKL_CXX_HEADER(header, Debian package)
AC_DEFUN([SKL_CXX_HEADER],
[AC_LANG_PUSH([C++])
AC_CHECK_HEADER([$1], [], [SKL_LACKS([$2])], [/* no default headers */])
AC_LANG_POP([C++])])

dnl The system's interpreter is tried too, as another one early in PATH does not see its packages.
AC_DEFUN([SKL_PYTHON],
[AC_ARG_VAR([PYTHON], [a Python 3 with NumPy and NiBabel, for tests])
AC_MSG_CHECKING([for a Python with NumPy and NiBabel])
skl_python=
for skl_candidate in $PYTHON python3 /usr/bin/python3; do
    if $skl_candidate -c 'import numpy, nibabel' 2>&AS_MESSAGE_LOG_FD; then
        skl_python=$skl_candidate
        break
    fi
done
AC_MSG_RESULT([${skl_python:-no}])
PYTHON=${skl_python:-python3}
AS_IF([test -z "$skl_python"], [SKL_LACKS([python3-numpy python3-nibabel])])])

dnl After SKL_PYTHON.
AC_DEFUN([SKL_CFFI],
[AC_MSG_CHECKING([for cffi and Python's headers])
skl_python_headers=`${PYTHON:-python3} -c 'import cffi, numpy, sysconfig; print(sysconfig.get_path("include"))' 2>&AS_MESSAGE_LOG_FD`
AS_IF([test -f "$skl_python_headers/Python.h"], [AC_MSG_RESULT([yes])],
      [AC_MSG_RESULT([no])
       SKL_LACKS([python3-cffi python3-dev])])])

AC_DEFUN([SKL_CUDA],
[AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [its flags @<:@-O3 -arch=native, or sm_90 without a GPU@:>@])
AC_ARG_VAR([CUDA_LIBS], [linker flags for the CUDA runtime])
AC_PATH_PROG([NVCC], [nvcc])
if test -z "$NVCC"; then
    SKL_LACKS([nvidia-cuda-toolkit])
else
    skl_architecture=sm_90
    nvidia-smi -L >/dev/null 2>&1 && skl_architecture=native
    : "${NVCCFLAGS:=-O3 -arch=$skl_architecture}"
    : "${CUDA_LIBS:=-L`dirname "$NVCC"`/../lib64 -lcudart_static -ldl -lrt -lstdc++}"
    AC_MSG_CHECKING([for the CUDA runtime])
    SKL_LINKS([], [$CUDA_LIBS -pthread], [stddef.h], [cudaMalloc], [],
              [SKL_LACKS([nvidia-cuda-dev])])
    AC_MSG_CHECKING([for cuBLAS])
    SKL_LINKS([], [$CUDA_LIBS -lcublas -pthread], [stddef.h], [cublasCreate_v2],
              [skl_has_cublas=yes], [])
fi])
