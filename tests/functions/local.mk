if HAVE_CHECK
check_PROGRAMS += tests/functions/suite
tests_functions_suite_SOURCES = \
    tests/functions/building.c tests/functions/capture.c tests/functions/capture.h \
    tests/functions/difference.c tests/functions/limits.c tests/functions/plain.c \
    tests/functions/plain.h tests/functions/windows.c
tests_functions_suite_LDADD = $(SUPPORT_LIBS) $(OPENCL_LIBS)
tests_functions_suite_LDFLAGS = -no-install
TESTS += tests/functions/functions.test
endif

check_PROGRAMS += tests/functions/traits
TESTS += tests/functions/traits
tests_functions_traits_LDADD = lib/libcore.la
tests_functions_traits_LDFLAGS = -no-install

EXTRA_DIST += tests/functions/functions.test tests/functions/corpus.txt \
    tests/functions/headers/once.inc tests/functions/headers/scaled.inc \
    tests/functions/headers/inner/beside.inc tests/functions/headers/inner/whole.inc
