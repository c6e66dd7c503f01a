# shellcheck shell=bash
# For the tests of examples whose ranks each print "rank R sent N bytes".

# run EXAMPLE RANKS: its output goes to the file EXAMPLE.RANKS, and to the log.
run() {
    launch -n "$2" "$SKELTER_BUILD/apps/examples/$1" | tee "$1.$2"
    same "$(grep -c '^rank ' "$1.$2")" "$2"
}

# near FOUND EXPECTED TOLERANCE
near() {
    awk -v a="$1" -v b="$2" -v most="$3" 'BEGIN { exit !(a - b <= most && b - a <= most) }'
}

# sends_about FILE BYTES: all ranks together send no more than 1.5 times as much.
sends_about() {
    local sent
    sent=$(awk '/^rank / { sum += $4 } END { print sum }' "$1")
    echo "sent $sent bytes, against $2 by hand"
    ((sent > 0 && 2 * sent <= 3 * $2))
}
