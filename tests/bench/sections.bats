#!/usr/bin/env bats
# Each section runs and reports. No test here judges a speed.

load common

@test "the timed sections report ratios, nanoseconds and a chart" {
    bench --chart chart.svg gets mixed evicting batch hot big attach scaling losses
    run ! grep Beware out
    for peer in floor rculfhash LMDB Redis memcached; do
        [[ $(cell "larder / $peer" 5) =~ ^[0-9.]+" ns against "[0-9.]+" ns" ]]
        grep -q ">$peer</text>" chart.svg
    done
    for measure in "16 processes / 2 processes" "larder, 99.9th percentile" "larder / memcpy" \
        "batches of 32 / single gets" "2 processes / 1 process" "Open and first get" \
        "Slowdown of gets / floor's" "Slowdown of evicting sets / floor's"; do
        [[ $(cell "$measure" 4) =~ ^(met|MISSED)$ ]]
    done
    cell_within "LMDB / larder" 2 0.001 1e9
    grep -q "^Targets: $(grep -c '| met ' out) met, $(grep -c '| MISSED ' out) missed" out
    # Each verdict follows from its figure and target, unless they print alike.
    awk -F ' *[|] *' '$5 ~ /^(met|MISSED)$/ && $3 + 0 != $4 + 0 &&
        (($3 + 0 > $4 + 0) == ($4 ~ /more/)) != ($5 == "met") { print; exit 1 }' out
    [ -z "$(ls -A "$LARDER_DIR")" ]
}

@test "misses, which are quicker than hits, are pointed out" {
    bench --keys 200 --value-size 100K --zipf 0 gets
    grep -q "^Beware: larder missed" out
}

@test "the fills report shares of the size" {
    bench --key-size 250 noeviction
    cell_within larder 2 1 100
    cell_within Redis 2 1 100
    bench --key-size 250 density
    [ "$(cell Refused 2) $(cell Refused 4)" = "0 sets met" ]
    cell_within "Most memory, of the size asked" 2 90 100
}

@test "every rival holds some of the working set, and no more than its memory" {
    bench --key-size 250 rivals
    for rival in larder Redis memcached APCu lua_shared_dict Cache::FastMmap; do
        cell_within "$rival" 2 0.1 100
    done
    [ "$(cell Cache::FastMmap 7)" = "0.0 %" ] # 1 MiB is more than its page.
}

@test "a signal to a server stops its clients, and one to a larder worker stops no one" {
    bench --trials 1 --seconds 0.25 signals
    [ "$(cell larder 3), $(cell larder 4)" = "0 of 1, 0 of 1" ]
    [ "$(grep -cE 'the server +\| 1 of 1 +\| 1 of 1' out)" -eq 2 ]
}

@test "an interrupted run leaves no server and no file" {
    larder-bench --size 8M --keys 500 --seconds 60 gets >out 3>&- &
    until [ "$(find "$LARDER_DIR" -type s | wc -l)" -eq 2 ]; do
        kill -0 $!
        sleep 0.02
    done
    pgrep --full "$LARDER_DIR"
    kill -TERM $!
    wait $! || [ $? -eq 143 ]
    run ! pgrep --full "$LARDER_DIR"
    [ -z "$(ls -A "$LARDER_DIR")" ]
}

@test "bad arguments are refused with the remedy" {
    run -2 bench getz
    [[ $output == *"no section 'getz'; --help"* ]]
    run -2 bench --processes 1.5
    [[ $output == *"--processes takes a number such as 2"* ]]
    run -2 bench --key-size 4
    [[ $output == *"--key-size must be from 8 to 250"* ]]
    run -2 bench --policy fifo
    [[ $output == *"no policy 'fifo'"* ]]
}

@test "the collections are timed and weighed beside Redis's" {
    bench --keys 2000 collections bigkey
    for command in HGET SISMEMBER ZSCORE HSET "SADD and SREM" ZADD "LPUSH and RPOP"; do
        cell_within "$command, 2 at once / Redis" 2 0.001 1e9
        cell_within "$command, rate with few / many" 2 0.001 1e9
    done
    cell_within "Sorted set, bytes / Redis's" 2 0.1 10
    cell_within "Room afterwards" 2 90 110
    cell_within "Others' 99.9th percentile, expiring it" 2 0.001 1e9
}
