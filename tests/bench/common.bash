# A private folder for the benchmark's scratch files, and ways to read its Markdown.

bats_require_minimum_version 1.5.0

setup() {
    export LARDER_DIR=$BATS_TEST_TMPDIR/scratch
    mkdir "$LARDER_DIR"
    cd "$BATS_TEST_TMPDIR" || return
}

# The benchmark at its smallest. Its output goes to the file `out`.
bench() {
    larder-bench --markdown --size 8M --large 16M --keys 500 --seconds 0.002 --rounds 3 "$@" >out
}

# Prints cell $2, counted from 1, of the first row that starts with the cell $1.
cell() {
    awk -F ' *[|] *' -v row="$1" -v n="$2" '$2 == row { print $(n + 1); exit }' out
}

# Succeeds if that cell starts with a number from $3 to $4.
cell_within() {
    awk -v x="$(cell "$1" "$2")" -v least="$3" -v most="$4" \
        'BEGIN { print x; exit !(x ~ /^[0-9]/ && x + 0 >= least && x + 0 <= most) }'
}
