# shellcheck shell=bash
# A small scan, and the command that reconstructs it, less its output.
# shellcheck disable=SC2034 # for the tests that source this
reconstruct=(skelter-osem scan.npy --scanner ring.npy --size 32x32x16 --voxel 8 --subsets 5
    --sensitivity-pairs 100000)

# make_reference ITERATIONS: simulates the scan, and makes reference.nii of it on one rank.
make_reference() {
    skelter-simulate -o scan.npy --events 50000 --save-scanner ring.npy
    launch "${reconstruct[@]}" --iterations "$1" -o reference.nii
}

# check_with_scan NAME
check_with_scan() {
    if [[ -x $SKELTER_BUILD/apps/osem/skelter-osem ]]; then
        check "$1"
    else
        skip "$1" "skelter-osem was not built"
    fi
}
