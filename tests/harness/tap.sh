# shellcheck shell=bash
# Sourced by a .test script, which then runs in an empty folder that is removed afterwards, and
# reports its cases with check and skip. The script fails if it ends with a status other than 0.
set -u -o pipefail

cases=0
scratch=$(mktemp -d) || exit 99
cd "$scratch" || exit 99
trap 'status=$?; cd /; rm -rf "$scratch"; ((cases == 0)) || echo "1..$cases"; exit $status' EXIT

# check NAME [COMMAND ...]: one case, which passes if the command does; the default command is the
# function NAME. It runs in a subshell that stops at the first failing command.
check() {
    local name=$1 status
    (($# == 1)) || shift
    (
        set -eE
        # On standard output, so that a failure inside $(...) spoils what is compared.
        trap 'echo "failed at line $LINENO: $BASH_COMMAND"' ERR
        "$@"
    ) 2>&1 | sed 's/^/# /'
    status=${PIPESTATUS[0]}
    cases=$((cases + 1))
    case $status in
    0) echo "ok $cases - $name" ;;
    77) echo "ok $cases - $name # SKIP see the log" ;;
    *) echo "not ok $cases - $name" ;;
    esac
}

# skip NAME REASON
skip() {
    cases=$((cases + 1))
    echo "ok $cases - $1 # SKIP $2"
}

# skip_all REASON: ends a script before its first case.
skip_all() {
    echo "1..0 # SKIP $1"
    exit 0
}

# exits_with STATUS COMMAND ...
exits_with() {
    local expected=$1 status=0
    shift
    "$@" || status=$?
    if ((status != expected)); then
        echo "exit status $status, not $expected: $*" >&2
        return 1
    fi
}

# same ACTUAL EXPECTED
same() {
    if [[ $1 != "$2" ]]; then
        printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2
        return 1
    fi
}
