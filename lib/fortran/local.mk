if HAVE_FORTRAN
lib_LTLIBRARIES += libskelter_fortran.la
libskelter_fortran_la_SOURCES = lib/fortran/skelter_c.f90 lib/fortran/skelter.f90 \
    lib/fortran/communicator.c lib/comm/fortran.c lib/comm/fortran.h
libskelter_fortran_la_LIBADD = libskelter.la $(MPI_LIBS)
libskelter_fortran_la_LDFLAGS = -version-info $(LIBRARY_VERSION)
AM_FCFLAGS = $(MPI_FORTRAN_CFLAGS) $(FORTRAN_WARNINGS)

# The compiler writes a module beside the Makefile as it compiles its source.
nodist_pkginclude_HEADERS = skelter.mod skelter_c.mod
$(nodist_pkginclude_HEADERS): %.mod: lib/fortran/%.lo ;
lib/fortran/skelter.lo: lib/fortran/skelter_c.lo
CLEANFILES += $(nodist_pkginclude_HEADERS)
endif
