check_LTLIBRARIES += tests/exchange/libprofiling.la
tests_exchange_libprofiling_la_SOURCES = tests/exchange/profiling.c tests/exchange/profiling.h
tests_exchange_libprofiling_la_LDFLAGS = -avoid-version -shared -rpath /nowhere
tests_exchange_libprofiling_la_LIBADD = $(MPI_LIBS)

if HAVE_CHECK
check_PROGRAMS += tests/exchange/suite
tests_exchange_suite_SOURCES = tests/exchange/counts.c tests/exchange/crossings.c \
    tests/exchange/deferring.c \
    tests/exchange/merging.c tests/exchange/transports.c
tests_exchange_suite_LDADD = tests/exchange/libprofiling.la tests/library/libfixtures.la \
    $(SUPPORT_LIBS) $(OPENCL_LIBS)
tests_exchange_suite_LDFLAGS = -no-install

check_LTLIBRARIES += tests/exchange/obstacles.la
tests_exchange_obstacles_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere
tests_exchange_obstacles_la_LIBADD = -ldl

TESTS += tests/exchange/exchange.test
endif

EXTRA_DIST += tests/exchange/exchange.test
