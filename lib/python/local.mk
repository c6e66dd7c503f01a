python_modules = $(wildcard $(srcdir)/lib/python/skelter/*.py) $(srcdir)/lib/python/skelter/py.typed
EXTRA_DIST += MANIFEST.in pyproject.toml setup.py lib/python/generate.py $(python_modules)

if HAVE_APPLICATION_LIBRARIES
noinst_LTLIBRARIES += lib/python/libglue.la
lib_python_libglue_la_SOURCES = lib/python/capsule.h lib/python/dlpack.c lib/python/glue.h \
    lib/python/mpi.c lib/python/readers.c

# `make python-package` gathers all of the package in python/skelter, for setup.py and the tests.
# The libraries lie beside the extension, so the folder can be moved.
python_archives = lib/python/libglue.la apps/osem/libscan.la apps/osem/libformats.la \
    apps/common/libcommon.la
python_extension = python/skelter/_core.abi3.so

$(python_extension): lib/python/generate.py lib/python/capsule.h lib/python/glue.h \
    $(python_archives) libskelter-pet.la
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PYTHON) $(srcdir)/lib/python/generate.py python/core.c >/dev/null
	$(AM_V_at)$(CC) -shared -fPIC -pthread $(AM_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ \
	    -Wno-incompatible-pointer-types \
	    -I"$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')" python/core.c \
	    $(foreach a,$(python_archives),$(dir $(a)).libs/$(notdir $(a:.la=.a))) \
	    -Wl,--exclude-libs,ALL,-rpath,'$$ORIGIN' -L.libs -lskelter-pet -lskelter \
	    $(NIFTI_LIBS) $(ZLIB_LIBS) $(JANSSON_LIBS) $(MPI_LIBS) -lm
	$(AM_V_at)cp .libs/libskelter.so.? .libs/libskelter-pet.so.? $(@D)

python-package: $(BUILT_SOURCES)
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) $(python_extension)
	$(AM_V_at)cp -f $(python_modules) python/skelter
CLEANFILES += python/core.c python/skelter/*
endif
.PHONY: python-package
