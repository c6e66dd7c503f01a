check_LTLIBRARIES += tests/machines/mock.la tests/machines/mock_cuda.la tests/machines/nfs.la
tests_machines_mock_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere
tests_machines_mock_la_LIBADD = -ldl
tests_machines_mock_cuda_la_SOURCES = tests/machines/mock_cuda.c tests/machines/mock_cuda.h
tests_machines_mock_cuda_la_LDFLAGS = $(tests_machines_mock_la_LDFLAGS)
tests_machines_nfs_la_LDFLAGS = $(tests_machines_mock_la_LDFLAGS)
tests_machines_nfs_la_LIBADD = -ldl

check_PROGRAMS += tests/machines/cut_list tests/machines/exercise
check_PROGRAMS += tests/machines/far_bytes
tests_machines_far_bytes_LDADD = lib/libcore.la
tests_machines_far_bytes_LDFLAGS = -no-install
tests_machines_cut_list_LDADD =
tests_machines_exercise_LDFLAGS = -no-install

machine_tests = tests/machines/drivers.test tests/machines/vendors.test tests/machines/files.test
TESTS += $(machine_tests)
EXTRA_DIST += $(machine_tests) tests/machines/mock.sh
RELEASE_TESTS += tests/machines/intel.test
