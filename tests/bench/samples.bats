#!/usr/bin/env bats
# The sections on events, hot keys and advice run and report.

load common

@test "every short lifetime is heard of" {
    bench events
    [ "$(cell "larder's lateness, median" 5)" = "5 of 5 heard" ]
    cell_within "larder's lateness, 99th percentile" 2 0 1e6
    cell_within "Redis's, within 100 ms" 2 0 100
}

@test "hot keys are held against the true ones" {
    bench --rounds 1 sampling
    cell_within "Of the top ten, found at worst" 2 8 10
    [[ $(cell "Cost to gets" 5) == *"ns with sampling off" ]]
}

@test "advice on a trace that fits every size has no error" {
    for _ in 1 2 3; do seq 100; done >keys
    bench advice --traces keys
    [ "$(cell keys 3) $(cell keys 4) $(cell keys 5)" = "0.00 0.00 0.00" ]
}
