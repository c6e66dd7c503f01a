TESTS += tests/install/abi.test tests/install/layers.test
RELEASE_TESTS += tests/install/tarball.test tests/install/clone.test
EXTRA_DIST += tests/install/abi.test tests/install/exports.txt tests/install/layout.c \
    tests/install/layers.test tests/install/outside.sh tests/install/repeated.test \
    tests/install/users/CMakeLists.txt \
    tests/install/users/user.c tests/install/users/user.cpp tests/install/users/user.f90
CLEANFILES += tests/install/repeated.log tests/install/repeated.trs
