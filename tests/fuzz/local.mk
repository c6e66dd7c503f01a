TESTS += tests/fuzz/fuzz.test
EXTRA_DIST += tests/fuzz/fuzz.test tests/fuzz/target.h \
    tests/fuzz/options.c tests/fuzz/options.seeds tests/fuzz/signature.c tests/fuzz/signature.seeds
