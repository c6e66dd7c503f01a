# shellcheck shell=bash
# Sourced by a .test script after tap.sh. It skips the script if Oclgrind is missing.
command -v oclgrind >/dev/null || skip_all "Oclgrind is not installed"

# under_oclgrind RANKS [NAME=value ...] PROGRAM [ARGUMENT ...]: runs the program on Oclgrind's
# simulated device, one for each rank. Oclgrind exits with 0 whatever it finds, so its logs count.
# The optimizer is off because it emits LLVM intrinsics that the simulator lacks.
under_oclgrind() {
    local ranks=$1 logs status=0
    shift
    logs=$(mktemp -d -p "$PWD")
    # shellcheck disable=SC2016 # each rank's shell expands these
    launch -n "$ranks" SKL_CACHE_DIR=none sh -c 'exec oclgrind --data-races --check-api \
        --build-options -cl-opt-disable --num-threads 1 \
        --max-errors 5 --log "$0/$$" env "$@"' "$logs" "$@" || status=$?
    same "$(find "$logs" -type f | wc -l)" "$ranks" && ! grep -h . "$logs"/* && return "$status"
}
