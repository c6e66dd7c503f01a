# One non-recursive build: each folder's local.mk adds to the variables that are declared here.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -DXXH_INLINE_ALL \
    -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX \
    -I$(srcdir)/lib -I$(srcdir)/apps -I$(srcdir)/tests -Ilib -Iapps -Itests \
    $(MPI_SYSTEM_CFLAGS) $(OPENCL_CFLAGS) $(HWLOC_CFLAGS) \
    $(PNG_CFLAGS) $(ZLIB_CFLAGS) $(NIFTI_CFLAGS) $(JANSSON_CFLAGS) \
    $(CHECK_CFLAGS) $(CLBLAST_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
AM_CXXFLAGS = -std=c++17 -pthread $(WARNINGS)

# What a program on the public headers links; a test of the inside links lib/libcore.la.
LDADD = libskelter.la $(MPI_LIBS) -lm

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_DATA =
include_HEADERS =
dist_doc_DATA = LICENSE
TESTS =
RELEASE_TESTS =
EXTRA_DIST = .clang-format .clang-tidy .shellcheckrc
CLEANFILES =

# Each NAME.cl that is listed here becomes NAME.cl.h, which holds it as the string NAME_cl.
EMBEDDED =
BUILT_SOURCES = $(EMBEDDED:.cl=.cl.h)
EXTRA_DIST += $(EMBEDDED)
CLEANFILES += $(EMBEDDED:.cl=.cl.h)

%.cl.h: %.cl $(srcdir)/scripts/embed
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SHELL) $(srcdir)/scripts/embed $< >$@.tmp && mv $@.tmp $@

.cu.o:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) -std=c++17 $(NVCCFLAGS) -Xcompiler -fPIC -I. \
	    $(filter -I% -D%,$(AM_CPPFLAGS)) $(MPI_CFLAGS) -MMD -MP -MF $@.d -c -o $@ $<

cuda_rules = $(wildcard apps/bench/*.o.d)
-include $(cuda_rules)
CLEANFILES += $(cuda_rules)

include lib/local.mk
include lib/base/local.mk
include lib/layout/local.mk
include lib/comm/local.mk
include lib/device/local.mk
include lib/placement/local.mk
include lib/transport/local.mk
include lib/context/local.mk
include lib/exchange/local.mk
include lib/function/local.mk
include lib/vector/local.mk
include lib/skeleton/local.mk
include lib/fortran/local.mk
include kernels/local.mk
include lib/pet/local.mk
include kernels/pet/local.mk
include apps/common/local.mk
include apps/info/local.mk
include apps/examples/local.mk
include apps/mandelbrot/local.mk
include apps/osem/local.mk
include apps/bench/local.mk
include apps/bench/pet.mk
include lib/python/local.mk
include scripts/local.mk
include doc/local.mk
include tests/harness/local.mk
include tests/support/local.mk
include tests/library/local.mk
include tests/exchange/local.mk
include tests/functions/local.mk
include tests/guest/local.mk
include tests/machines/local.mk
include tests/placement/local.mk
include tests/faults/local.mk
include tests/fuzz/local.mk
include tests/scale/local.mk
include tests/pet/local.mk
include tests/osem/local.mk
include tests/python/local.mk
include tests/cuda/local.mk
include tests/programs/local.mk
include tests/docs/local.mk
include tests/cluster/local.mk
include tests/install/local.mk
