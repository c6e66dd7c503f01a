check_PROGRAMS += tests/scale/traffic
tests_scale_traffic_LDFLAGS = -no-install
TESTS += tests/scale/traffic.test
EXTRA_DIST += tests/scale/traffic.test

if HAVE_CHECK
check_PROGRAMS += tests/scale/planning
tests_scale_planning_LDADD = tests/support/libsupport.la lib/libcore.la $(MPI_LIBS) $(CHECK_LIBS)
tests_scale_planning_LDFLAGS = -no-install
TESTS += tests/scale/planning
endif
