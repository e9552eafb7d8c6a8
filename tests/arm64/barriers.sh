#!/usr/bin/env bash
# Checks that functions compiled for arm64 have their barriers, in order: barriers.sh OBJECT_FOLDER
set -euo pipefail

probes=$1/tests/arm64/barriers.o
segment=$1/src/log/segment.o
pool=$1/src/log/pool.o

# Prints each instruction of a function as its address and its name.
instructions() {
    aarch64-linux-gnu-objdump --no-show-raw-insn --disassemble="$2" "$1" |
        awk '/^ +[0-9a-f]+:/ { print substr($1, 1, length($1) - 1), $2 }'
}

names() {
    printf '%s: ' "$2"
    instructions "$@" | awk '{ printf "%s ", $2 }'
}

# Prints the barriers that came from inlined steps of a read, each as STEP:INSTRUCTION.
# A long function has other barriers too, which must not be mistaken for these.
steps() {
    local address name
    printf '%s: ' "$2"
    instructions "$@" | grep -E ' (ldar|dmb)$' | while read -r address name; do
        aarch64-linux-gnu-addr2line --functions --inlines --exe="$1" "$address" |
            awk -v name="$name" '/^(snapshot_|plain_load$)/ && !seen++ { printf "%s:%s ", $1, name }'
    done
}

# expect CODE PATTERN
expect() {
    if ! [[ $1 =~ $2 ]]; then
        echo "a function is not ordered on arm64: no '$2' in '$1'" >&2
        exit 1
    fi
}

# A read-modify-write is a call to a helper of libgcc's, which picks the processor's best.
expect "$(names "$probes" acquire)" 'ldar'
expect "$(names "$probes" release)" 'stlr'
expect "$(names "$probes" cas_then_load)" 'bl .*dmb'
expect "$(names "$probes" add_then_load)" 'bl .*dmb'
expect "$(names "$probes" pin_then_load)" 'bl .*dmb'
expect "$(names "$probes" page_then_shape)" 'dmb .*ldar'
expect "$(names "$probes" pin_page_then_shape)" 'bl .*dmb'
expect "$(names "$probes" pin_page_then_shape)" 'ldar'
expect "$(names "$probes" read_cell)" 'ldar'
expect "$(names "$probes" freeze_cell)" 'bl .*dmb'

# The slot; the version and the slot again; the index's shape.
load='snapshot_load_version:ldar snapshot_load_version:ldar'
check='snapshot_check_version:dmb snapshot_check_version:ldar'
expect "$(steps "$probes" load_slot)" "^load_slot: snapshot_load:ldar .*$load snapshot_load:ldar"
expect "$(steps "$probes" validate)" "$check"
expect "$(steps "$probes" quick_get)" "plain_load:ldar .*$load .*$check"

# A fence before the pins are read, another after the version rises, and a release of the state.
expect "$(names "$segment" segment_free)" 'dmb .*blr? .*blr? dmb'
expect "$(names "$pool" pool_release)" 'stlr'

# The old page is read before the new one.
expect "$(names "$1/src/index/probe.o" probe_advance)" 'dmb .*dmb'
