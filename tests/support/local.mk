if HAVE_CHECK
check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = tests/support/harness.h tests/support/runner.c \
    tests/support/state.h tests/support/state.c \
    tests/support/objects.h tests/support/objects.c tests/support/random.c

check_PROGRAMS += tests/support/timeouts
tests_support_timeouts_LDADD = $(SUPPORT_LIBS)
tests_support_timeouts_LDFLAGS = -no-install
TESTS += tests/support/timeouts.test
endif

# What a program of TESTs links; it gets its main from there.
SUPPORT_LIBS = tests/support/libsupport.la $(LDADD) $(CHECK_LIBS)

EXTRA_DIST += tests/support/oclgrind.sh tests/support/timeouts.test
