#!/usr/bin/env bats
# The example server, and `make demo`'s script.

bats_require_minimum_version 1.5.0

setup() {
    LARDER_DIR=$(mktemp -d /dev/shm/larder-test.XXXXXX)
    export LARDER_DIR
}

teardown() {
    [[ -z ${server-} ]] || kill "$server"
    rm -rf "$LARDER_DIR"
}

start_server() {
    mkfifo "$BATS_TEST_TMPDIR/url"
    larder-demo "$@" >"$BATS_TEST_TMPDIR/url" 3>&- &
    server=$!
    read -r url <"$BATS_TEST_TMPDIR/url"
}

# Saves a page, and prints its status and where it came from.
fetch() {
    curl --silent --noproxy '*' --max-time 30 --output "$BATS_TEST_TMPDIR/page" \
        --write-out '%{http_code} %header{x-cache}' "$url$1"
}

@test "a page is rendered once, and then every worker has it" {
    start_server --cache pages --size 1mb
    [ "$(fetch /primes/0)" = "200 miss" ]
    grep -q '<li>10000019</li>' "$BATS_TEST_TMPDIR/page"
    cp "$BATS_TEST_TMPDIR/page" "$BATS_TEST_TMPDIR/rendered"
    for _ in {1..12}; do
        [ "$(fetch /primes/0)" = "200 hit" ]
        cmp "$BATS_TEST_TMPDIR/page" "$BATS_TEST_TMPDIR/rendered"
    done
}

@test "the cache outlives every worker" {
    start_server --cache pages
    [ "$(fetch /primes/99999)" = "200 miss" ]
    mapfile -t workers < <(pgrep --parent "$server")
    [ "${#workers[@]}" -eq 4 ]
    kill -KILL "${workers[@]}"
    # A dying worker could still accept the request.
    while ps -p "${workers[*]}" >/dev/null; do sleep 0.01; done
    [ "$(fetch /primes/99999)" = "200 hit" ]
}

@test "other paths are not found" {
    start_server
    for path in / /primes/ /primes/-1 /primes/7x /primes/100000; do
        [ "$(fetch "$path")" = "404 " ]
    done
}

@test "bad options are refused with a reason" {
    run -2 larder-demo --port 65536
    [[ $output == *"--port 0..65535"* ]]
    run -2 larder-demo --cache pages --size 64
    [[ $output == *64M* ]]
}

@test "the demo reports its figures and leaves nothing behind" {
    run -0 "$BATS_TEST_DIRNAME/../../tools/demo/demo.sh" "$(dirname "$(command -v larder)")" 2
    [[ $output =~ "With the cache "\ +[1-9][0-9]*" requests a second" ]]
    [[ $output =~ "Hit ratio"\ +[1-9][0-9]?% ]]
    [[ $output == *"of a ceiling of 4194304"*"0 answers were errors"*evictions* ]]
    [ -z "$(ls -A "$LARDER_DIR")" ]
    [[ $output =~ "all workers, at "([^ ]+) ]]
    run ! curl --silent --noproxy '*' "${BASH_REMATCH[1]}/primes/1"
}
