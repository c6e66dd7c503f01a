if HAVE_CHECK
check_LTLIBRARIES += tests/faults/shim.la
tests_faults_shim_la_SOURCES = tests/faults/shim.h tests/faults/shim.c tests/faults/ledger.c \
    tests/faults/shim_system.c tests/faults/shim_opencl.c
# The leak checker follows frame pointers through the shim to whoever called it.
tests_faults_shim_la_CFLAGS = $(AM_CFLAGS) -fno-omit-frame-pointer
tests_faults_shim_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere \
    -export-symbols-regex '^([a-zA-Z]*|posix_memalign|[a-z]*_create)$$'
tests_faults_shim_la_LIBADD = -ldl

check_PROGRAMS += tests/faults/faults
tests_faults_faults_SOURCES = tests/faults/injection.h tests/faults/injection.c \
    tests/faults/lifetime.c tests/faults/patterns.c tests/faults/skeletons.c tests/faults/vectors.c
tests_faults_faults_LDADD = tests/library/libfixtures.la $(SUPPORT_LIBS) -ldl
tests_faults_faults_LDFLAGS = -no-install

TESTS += tests/faults/faults.test
RELEASE_TESTS += tests/faults/sanitizers.test
endif

EXTRA_DIST += tests/faults/faults.test
