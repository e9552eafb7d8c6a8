#!/usr/bin/env bash
# Checks that functions compiled for arm64 have their barriers, in order: barriers.sh OBJECT_FOLDER
set -euo pipefail

probes=$1/tests/arm64/barriers.o
segment=$1/src/log/segment.o

# Prints each instruction of a function as its address and its name.
instructions() {
    aarch64-linux-gnu-objdump --no-show-raw-insn --disassemble="$2" "$1" |
        awk '/^ +[0-9a-f]+:/ { print substr($1, 1, length($1) - 1), $2 }'
}

names() {
    printf '%s: ' "$2"
    instructions "$@" | awk '{ printf "%s ", $2 }'
}

# Prints the barriers that came from inlined steps of store/snapshot.h, each as STEP:INSTRUCTION.
# A long function has other barriers too, which must not be mistaken for these.
steps() {
    local address name
    printf '%s: ' "$2"
    instructions "$@" | grep -E ' (ldar|dmb)$' | while read -r address name; do
        aarch64-linux-gnu-addr2line --functions --inlines --exe="$1" "$address" |
            awk -v name="$name" '/^snapshot_/ && !seen++ { printf "%s:%s ", $1, name }'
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

load='snapshot_load_slot:ldar .*snapshot_load_version:ldar snapshot_load_version:ldar'
check='snapshot_check_version:dmb snapshot_check_version:ldar'
expect "$(steps "$probes" load_slot)" "$load"
expect "$(steps "$probes" validate)" "$check"
expect "$(steps "$probes" quick_get)" "$load .*$check"

# A fence before the pins are read, another after the version rises, and a release of the state.
expect "$(names "$segment" segment_free)" 'dmb .*blr? .*blr? dmb .*stlr'
