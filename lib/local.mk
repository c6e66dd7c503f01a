include_HEADERS += lib/skelter.h lib/skelter_cl.h

# The whole library with its internal names visible, for unit tests.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_LIBADD = $(MPI_LIBS) $(OPENCL_LIBS) $(HWLOC_LIBS) -lm
lib_libcore_la_SOURCES = \
    lib/base/digest.c \
    lib/base/digest.h \
    lib/base/monitor.c \
    lib/base/monitor.h \
    lib/base/numbers.h \
    lib/base/options.c \
    lib/base/options.h \
    lib/base/status.c \
    lib/base/status.h \
    lib/base/text.c \
    lib/base/text.h \
    lib/base/version.c \
    lib/comm/collective.c \
    lib/comm/collective.h \
    lib/comm/comm.c \
    lib/comm/comm.h \
    lib/comm/file.c \
    lib/comm/file.h \
    lib/context/context.c \
    lib/context/context.h \
    lib/context/entry.c \
    lib/context/entry.h \
    lib/context/queries.c \
    lib/context/trace_file.c \
    lib/context/trace_file.h \
    lib/device/buffer.c \
    lib/device/buffer.h \
    lib/device/device.c \
    lib/device/device.h \
    lib/device/discovery.c \
    lib/device/discovery.h \
    lib/device/disk_cache.c \
    lib/device/disk_cache.h \
    lib/device/failure.c \
    lib/device/failure.h \
    lib/device/host_memory.c \
    lib/device/host_memory.h \
    lib/device/launch.c \
    lib/device/launch.h \
    lib/device/program.c \
    lib/device/program.h \
    lib/device/staging.c \
    lib/device/staging.h \
    lib/device/timing.c \
    lib/device/timing.h \
    lib/function/compile.c \
    lib/function/compile.h \
    lib/function/declarations.c \
    lib/function/declarations.h \
    lib/function/define_type.c \
    lib/function/function.c \
    lib/function/function.h \
    lib/function/kernel.c \
    lib/function/kernel.h \
    lib/function/preprocess.c \
    lib/function/preprocess.h \
    lib/function/probe.c \
    lib/function/probe.h \
    lib/function/scope.c \
    lib/function/scope.h \
    lib/function/signature.c \
    lib/function/signature.h \
    lib/function/tokens.c \
    lib/function/tokens.h \
    lib/function/type.c \
    lib/function/type.h \
    lib/layout/cuts.c \
    lib/layout/cuts.h \
    lib/layout/halo.c \
    lib/layout/halo.h \
    lib/layout/range.c \
    lib/layout/range.h \
    lib/layout/tree.c \
    lib/layout/tree.h

lib_LTLIBRARIES += libskelter.la
libskelter_la_SOURCES =
libskelter_la_LIBADD = lib/libcore.la
libskelter_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined \
    -export-symbols-regex '^skl_'
