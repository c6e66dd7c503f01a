check_PROGRAMS += tests/placement/place
tests_placement_place_LDADD = lib/libcore.la

if HAVE_CHECK
check_PROGRAMS += tests/placement/choice
tests_placement_choice_LDADD = lib/libcore.la $(CHECK_LIBS)
TESTS += tests/placement/choice
endif

TESTS += tests/placement/ranks.test tests/placement/info.test
EXTRA_DIST += tests/placement/ranks.test tests/placement/info.test tests/placement/topology.sh
