AC_PREREQ([2.69])
AC_INIT([Skelter], [0.1.0], [], [skelter])
AC_CONFIG_SRCDIR([lib/skelter.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl Libtool's current:revision:age, which is independent of the release. A release that adds to
dnl the interface raises current and age; any other raises revision.
AC_SUBST([LIBRARY_VERSION], [1:0:1])
AC_SUBST([PET_LIBRARY_VERSION], [0:0:0])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
AM_PROG_AR
LT_INIT([disable-static])
AS_IF([test "x$enable_static" = xyes],
      [AC_MSG_ERROR([Skelter is a shared library only: an archive could not hide its inner names])])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [SKL_MISSING([pkg-config], [pkg-config], [pkgconf])])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wconversion"
AS_IF([test "x$enable_werror" = xyes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])
AS_IF([test "x$ac_cv_fc_compiler_gnu" = xyes], [FORTRAN_WARNINGS=$WARNINGS])
AC_SUBST([FORTRAN_WARNINGS])

dnl The library.
SKL_MPI
SKL_LIBRARY([OPENCL], [OpenCL], [-lOpenCL], [CL/cl.h], [clGetPlatformIDs], [],
            [SKL_MISSING([the OpenCL ICD loader], [ocl-icd-opencl-dev], [ocl-icd-devel])])
SKL_LIBRARY([HWLOC], [hwloc >= 2.1], [-lhwloc], [hwloc.h], [hwloc_topology_set_components], [],
            [SKL_MISSING([hwloc 2.1 or later], [libhwloc-dev], [hwloc-devel])])
AC_CHECK_HEADER([xxhash.h], [], [SKL_MISSING([xxHash], [libxxhash-dev], [xxhash-devel])])

dnl Everything else is optional.
SKL_OPTIONAL([applications], [APPLICATION_LIBRARIES], [skelter-osem and skelter-mandelbrot], [
    SKL_LIBRARY([PNG], [libpng], [-lpng], [png.h], [png_create_write_struct], [],
                [SKL_LACKS([libpng-dev])])
    SKL_LIBRARY([ZLIB], [zlib], [-lz], [zlib.h], [gzopen], [], [SKL_LACKS([zlib1g-dev])])
    SKL_LIBRARY([NIFTI], [nifti2], [-lnifti2 -lznz], [nifti/nifti2.h], [nifti_image_read],
                [SKL_NIFTI_HEADERS], [SKL_LACKS([libnifti2-dev])])
    SKL_LIBRARY([JANSSON], [jansson], [-ljansson], [jansson.h], [json_loadb], [],
                [SKL_LACKS([libjansson-dev])])])
SKL_OPTIONAL([check], [CHECK], [the tests that use Check], [
    SKL_LIBRARY([CHECK], [check], [-lcheck], [check.h], [srunner_create], [],
                [SKL_LACKS([check])])])
SKL_OPTIONAL([python], [PYTHON], [the tests that use NumPy and NiBabel], [SKL_PYTHON])
SKL_OPTIONAL([cffi], [CFFI], [the tests of the Python package], [SKL_CFFI])
SKL_OPTIONAL([fortran], [FORTRAN], [the Fortran module], [SKL_FORTRAN])
SKL_OPTIONAL([clblast], [CLBLAST], [the CLBlast example], [
    SKL_LIBRARY([CLBLAST], [clblast], [-lclblast], [clblast_c.h], [CLBlastSgemm], [],
                [SKL_LACKS([libclblast-dev])])])
SKL_OPTIONAL([cxx], [CXX], [the C++ parts of the tests], [SKL_CXX_HEADER([vector], [g++])])
SKL_OPTIONAL([boost-compute], [BOOST_COMPUTE], [the Boost.Compute peers of skelter-bench],
             [SKL_CXX_HEADER([boost/compute/version.hpp], [libboost-dev])])
SKL_OPTIONAL([cuda], [NVCC], [the CUDA peers of skelter-bench], [SKL_CUDA])
AM_CONDITIONAL([HAVE_CUBLAS], [test "x$skl_has_cublas" = xyes])
SKL_OPTIONAL([man-pages], [HELP2MAN], [the man pages, made by running each program], [
    AC_PATH_PROG([HELP2MAN], [help2man])
    AS_IF([test -z "$HELP2MAN"], [SKL_LACKS([help2man])])])
SKL_OPTIONAL([reference], [DOXYGEN], [the reference of the C interface], [
    AC_PATH_PROG([DOXYGEN], [doxygen])
    AS_IF([test -z "$DOXYGEN"], [SKL_LACKS([doxygen])])])

AC_CONFIG_FILES([Makefile tests/harness/environment])
AC_OUTPUT

AS_ECHO(["
Skelter $PACKAGE_VERSION, with $MPI_FLAVOUR, for $prefix$skl_summary
"])
