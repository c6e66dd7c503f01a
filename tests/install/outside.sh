# shellcheck shell=bash
# For tests that build the package anew, and use it as someone would who has no build tree.
. "$SKELTER_SOURCE/tests/harness/tap.sh"
unset MAKEFLAGS MAKELEVEL MFLAGS TESTS TEST_LOGS TEST_SUITE_LOG
unset CC CXX FC MPICC MPI_CFLAGS OPENCL_CFLAGS PYTHON PYTHONPATH POCL_WORK_GROUP_SPECIALIZATION
PATH=$(tr : '\n' <<<"$PATH" | grep -vF "$SKELTER_BUILD/apps/" | paste -s -d :)
users=$SKELTER_SOURCE/tests/install/users

# These builds are about packaging, so they are quick ones.
quick=(--without-cuda --without-boost-compute CFLAGS=-O0 CXXFLAGS=-O0 FCFLAGS=-O0)

# install_from FOLDER [CONFIGURE OPTION ...]: installs in ./prefix, and removes the folder.
install_from() {
    (cd "$1" && ./configure --quiet --prefix "$scratch/prefix" "${quick[@]}" "${@:2}" &&
        make -s -j 2 install)
    rm -rf "$1"
}

# The sum of ranks 0 and 2, each with a 10.
c_links_through_pkg_config() {
    # shellcheck disable=SC2046 # the flags are words
    cc -Wall -Wextra -Werror "$users/user.c" $(pkg-config --cflags --libs skelter) -o c-user
    same "$(launch -n 3 ./c-user)" 22
}

use_prefix() {
    export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig LD_LIBRARY_PATH=$scratch/prefix/lib
}
