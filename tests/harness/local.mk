EXTRA_DIST += tests/harness/launch tests/harness/tap.sh

# A .test is a bash script that reports each of its cases through tap.sh. A program, a .sh and a
# .py are one case each: exit status 0 passes and 77 skips.
TEST_EXTENSIONS = .test .sh .py
AM_TESTS_ENVIRONMENT = . tests/harness/environment;
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
TEST_LOG_COMPILER = bash
SH_LOG_COMPILER = bash
PY_LOG_COMPILER = $(PYTHON)

# Tests that make builds of their own, or need packages that only .ci/run installs.
EXTRA_DIST += $(RELEASE_TESTS)
check-release:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(RELEASE_TESTS)' TEST_SUITE_LOG=release-suite.log
.PHONY: check-release
CLEANFILES += release-suite.log $(addsuffix .log,$(basename $(RELEASE_TESTS))) \
    $(addsuffix .trs,$(basename $(RELEASE_TESTS)))
