check_PROGRAMS += tests/guest/state tests/guest/shortage
tests_guest_state_LDFLAGS = -no-install
tests_guest_shortage_LDFLAGS = -no-install

guest_tests = tests/guest/guest.test tests/guest/outputs.test tests/guest/plain.test
TESTS += $(guest_tests)
EXTRA_DIST += $(guest_tests)
