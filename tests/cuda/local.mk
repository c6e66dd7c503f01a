EXTRA_DIST += $(wildcard $(srcdir)/tests/cuda/*.py) tests/cuda/mock.test tests/cuda/gpu.test
TESTS += tests/cuda/gpu.test

if HAVE_CHECK
check_PROGRAMS += tests/cuda/suite
tests_cuda_suite_SOURCES = tests/cuda/loans.c tests/cuda/refusals.c
tests_cuda_suite_LDADD = $(SUPPORT_LIBS) -ldl
tests_cuda_suite_LDFLAGS = -no-install
TESTS += tests/cuda/mock.test
endif
