#!/usr/bin/env bats
# The check of the layers can fail.

judge() {
    rm -rf "$BATS_TEST_TMPDIR/tree"
    mkdir -p "$BATS_TEST_TMPDIR"/tree/{src,tools,"$1"}
    echo "#include $2" >"$BATS_TEST_TMPDIR/tree/$1/file.c"
    run "$BATS_TEST_DIRNAME/layers.sh" "$BATS_TEST_TMPDIR/tree"
    [ "$status" = "$3" ]
}

@test "an include may point down, or within its room" {
    judge src/store '"log/record.h"' 0
    judge src/store '"store/sight.h"' 0
    judge tools/larder '<larder.h>' 0
}

@test "an include may not point up or across, or around the check" {
    judge src/log '"store/sight.h"' 1
    judge src/log '<index/slot.h>' 1
    judge src/log '"../api/handle.h"' 1
    judge src/attic '<stdio.h>' 1
    judge src/bindings/php '"arena/clock.h"' 1
    judge tools/larder '"api/handle.h"' 1
}
