#!/usr/bin/env bats
# Replaying traces whose right answers are known.

load common

# A loop over 3,000 keys, four times. LRU misses all of it unless it holds them all.
make_folder() {
    mkdir traces
    for _ in 1 2 3 4; do seq 3000; done | zstd -q >traces/loop.zst
    tr ' ' '\t' >traces/reference.tsv <<END
trace capacity_items lru clock s3fifo arc redis_lru redis_lfu
loop 2000 1 1 0.5 1 1 1
loop 6000 0.25 0.25 0.25 0.25 0.25 0.5
END
}

@test "a trace that fits misses each key once, in every cache" {
    printf '%s\n' a b a c a b a a >keys
    bench traces --traces keys
    for column in 3 4 5 6; do
        [ "$(cell keys $column)" = "62.50 %" ]
    done
    [ "$(cell keys 7) $(cell keys 8)" = "3 3" ]
}

@test "line ends, a byte order mark and blank lines change nothing" {
    printf '\xef\xbb\xbfa\r\nb\r\n\r\na\nc\ra\n \t\nb\na\na' >keys
    bench traces --traces keys
    [ "$(cell keys 3) $(cell keys 7)" = "62.50 % 3" ]
}

@test "larder is sized to each capacity, and held against that row" {
    make_folder
    bench traces --traces traces
    cell_within loop 3 1800 2200
    grep -qE '^\| loop +\| 6000 +\| 3000 +\| 0.2500 +\| 1.000 +\| 1.000 +\| 1.000 +\| 0.500 \|' out
    [ "$(cell "S3-FIFO / LRU, mean" 2)" = "0.750 x" ]
}

@test "each trace counts alike in a mean" {
    make_folder
    cp traces/loop.zst traces/again.zst
    printf 'again\t2000\t1\t1\t0.25\t1\t1\t1\n' >>traces/reference.tsv
    bench traces --traces traces
    [ "$(cell "S3-FIFO / LRU, mean" 2)" = "0.500 x" ]
}

@test "a reference as a spreadsheet saves it reads the same" {
    make_folder
    sed -i '1s/.*/Miss ratios\n\n\U&/; s/loop/"&" /; s/$/\t\r/' traces/reference.tsv
    bench traces --traces traces
    [ "$(cell "S3-FIFO / LRU, mean" 2)" = "0.750 x" ]
}

@test "a reference that is wrong or incomplete is refused" {
    make_folder
    sed -i 's/2000/3000/' traces/reference.tsv
    run -2 bench traces --traces traces
    [[ $output == *"at 3000 items LRU misses 0.25000, not 1.00000"* ]]
    sed -i 's/0.5$/0,5/' traces/reference.tsv
    run -2 bench traces --traces traces
    [[ $output == *"reference.tsv:3: redis_lfu must be a plain number"* ]]
    sed -i 's/clock/fifo/' traces/reference.tsv
    run -2 bench traces --traces traces
    [[ $output == *"reference.tsv:1: add a column 'clock'"* ]]
}

@test "a file that is no trace is refused" {
    run -2 bench traces --traces absent
    [[ $output == *"cannot read absent"* ]]
    printf 'a\n%4097d\n' 1 >long
    run -2 bench traces --traces long
    [[ $output == *"long:2: a key has at most 4096 bytes"* ]]
    echo a | iconv -t UTF-16 >wide
    run -2 bench traces --traces wide
    [[ $output == *"save it as UTF-8"* ]]
    seq 100000 | zstd -q | head -c 9999 >cut.zst
    run -2 bench traces --traces cut.zst
    [[ $output == *"premature end"* ]]
}

@test "without traces the section is skipped" {
    bench traces
    grep -q "Not measured: no traces" out
}
