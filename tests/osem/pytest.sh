# shellcheck shell=bash
# Sourced by a .test script, whose cases are then those of the files that it passes to run_pytest.
. "$SKELTER_SOURCE/tests/harness/tap.sh"
"$PYTHON" -c 'import pytest, PIL' || skip_all "pytest or Pillow is not installed"

# Open MPI would wait two seconds after each job that is meant to fail.
export OMPI_MCA_odls_base_sigkill_timeout=0

# PYTEST_ADDOPTS='-k WORD' picks cases. A status of 1 only repeats that some have failed.
run_pytest() {
    local here=$SKELTER_SOURCE/tests/osem
    "$PYTHON" -m pytest -p no:terminal -p no:cacheprovider --rootdir "$here" --basetemp work \
        "${@/#/$here/}" || (($? == 1))
}
