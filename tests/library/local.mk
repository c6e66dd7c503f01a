if HAVE_CHECK
check_LTLIBRARIES += tests/library/libfixtures.la
tests_library_libfixtures_la_SOURCES = tests/library/fixtures.h tests/library/fixtures.c \
    tests/library/stencil_fixtures.h tests/library/stencil_fixtures.c \
    tests/library/pattern_fixtures.h tests/library/pattern_fixtures.c

check_PROGRAMS += tests/library/suite
tests_library_suite_SOURCES = \
    tests/library/acquire.c tests/library/all_pairs.c tests/library/arguments.c \
    tests/library/atomics.c \
    tests/library/cache.c tests/library/context.c tests/library/distribution.c \
    tests/library/errors.c tests/library/files.c tests/library/filter.c tests/library/huge.c \
    tests/library/interop.c tests/library/large.c tests/library/launch.c \
    tests/library/laziness.c tests/library/map.c tests/library/property.c \
    tests/library/reduce.c tests/library/scan.c tests/library/sort.c tests/library/source.c \
    tests/library/resample.c tests/library/stencil_windows.c \
    tests/library/stencil.c tests/library/vector.c tests/library/view.c \
    tests/library/by_index.c tests/library/gather.c tests/library/keys.c \
    tests/library/cuts.c tests/library/endurance.c tests/library/kernels.c
tests_library_suite_LDADD = tests/library/libfixtures.la $(SUPPORT_LIBS) $(OPENCL_LIBS)
tests_library_suite_LDFLAGS = -no-install

check_PROGRAMS += tests/library/pairs
tests_library_pairs_LDADD = tests/support/libsupport.la lib/libcore.la $(MPI_LIBS) $(CHECK_LIBS)
tests_library_pairs_LDFLAGS = -no-install
TESTS += tests/library/pairs.test

TESTS += tests/library/ranks.test tests/library/tunings.test tests/library/oclgrind.test
endif

check_PROGRAMS += tests/library/standalone
tests_library_standalone_LDFLAGS = -no-install
TESTS += tests/library/standalone.test
if HAVE_PYTHON
TESTS += tests/library/timeline.py
endif

EXTRA_DIST += tests/library/ranks.test tests/library/tunings.test tests/library/oclgrind.test \
    tests/library/standalone.test tests/library/timeline.py
EXTRA_DIST += tests/library/pairs.test

check_PROGRAMS += tests/library/build_log
TESTS += tests/library/build_log
tests_library_build_log_LDADD = lib/libcore.la
tests_library_build_log_LDFLAGS = -no-install

if HAVE_CHECK
check_PROGRAMS += tests/library/resample_halos
TESTS += tests/library/resample_halos
tests_library_resample_halos_LDADD = tests/library/libfixtures.la tests/support/libsupport.la \
    lib/libcore.la $(MPI_LIBS) $(CHECK_LIBS)
tests_library_resample_halos_LDFLAGS = -no-install
endif
