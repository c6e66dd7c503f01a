include_HEADERS += lib/skelter.h lib/skelter_cl.h lib/skelter_cuda.h

# The whole library with its internal names visible, for unit tests.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_LIBADD = $(MPI_LIBS) $(OPENCL_LIBS) $(HWLOC_LIBS) -lm
lib_libcore_la_SOURCES =

lib_LTLIBRARIES += libskelter.la
libskelter_la_SOURCES =
libskelter_la_LIBADD = lib/libcore.la
libskelter_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined \
    -export-symbols-regex '^skl_'
