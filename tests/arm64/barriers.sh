#!/usr/bin/env bash
# Checks that each function of barriers.o has its instructions, in order.
set -euo pipefail

object=$1

# A read-modify-write is a call to a helper of libgcc's, which picks the processor's best.
expect() {
    local code
    code=$(aarch64-linux-gnu-objdump --no-show-raw-insn --disassemble="$1" "$object" |
        awk '/^ +[0-9a-f]+:/ { printf "%s ", $2 }')
    if ! [[ $code =~ $2 ]]; then
        echo "$1 is not ordered on arm64: no '$2' in '$code'" >&2
        exit 1
    fi
}

expect acquire 'ldar'
expect release 'stlr'
expect cas_then_load 'bl .*dmb'
expect add_then_load 'bl .*dmb'
expect pin_then_load 'bl .*dmb'
expect validate 'dmb .*ldar'
expect load_slot 'ldar .*ldar .*ldar'
