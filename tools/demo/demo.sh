#!/usr/bin/env bash
# Loads the demo's server without a cache and with one, and kills a worker on the way.
# Usage: demo.sh FOLDER_OF_PROGRAMS [SECONDS_WITH_THE_CACHE]
set -euo pipefail
export LC_ALL=C

PATH=$(realpath "$1"):$PATH
seconds=${2:-10}
script=$(dirname "$0")/load.lua
pages=10000
size=4M

scratch=$(mktemp -d "${LARDER_DIR:-/dev/shm}/larder-demo.XXXXXX")
export LARDER_DIR=$scratch

end_jobs() {
    local job
    for job in $(jobs -p); do
        kill "$job" 2>/dev/null || true
    done
    wait
}
trap 'end_jobs; rm -rf "$scratch"' EXIT

# Sets $server and $url.
start_server() {
    rm -f "$scratch/url"
    mkfifo "$scratch/url"
    larder-demo "$@" >"$scratch/url" &
    server=$!
    read -r url <"$scratch/url"
}

# Sets $load.
start_load() {
    wrk --threads 1 --connections 32 --duration "$1" --script "$script" "$url" "$pages" \
        >"$scratch/load" &
    load=$!
}

# Sets $rate, $errors and $broken.
finish_load() {
    wait "$load"
    read -r rate errors broken < <(tail -n 1 "$scratch/load")
}

start_server
page_bytes=$(curl --silent --show-error --fail --noproxy '*' "$url/primes/1" | wc -c)
echo "4 workers serve $pages pages of primes, $((pages * page_bytes >> 20)) MiB in all," \
    "to 32 clients that favour a few."
echo
echo "Without a cache, at $url ..."
start_load $(((seconds + 2) / 3))
finish_load
plain_rate=$rate
end_jobs

start_server --cache pages --size "$size"
echo "With one cache of $size for all workers, at $url ..."
start_load "$seconds"
sleep "$((seconds * 500))e-3"
victim=$(pgrep --oldest --parent "$server")
kill -KILL "$victim"
echo "Halfway: killed worker $victim with SIGKILL. The master forks another."
finish_load

larder stat pages --json | jq --raw-output '"\(.hits) \(.misses) \(.size_bytes)"' >"$scratch/stat"
read -r hits misses ceiling <"$scratch/stat"
memory=$(du --block-size=1 "$scratch/larder.pages" | cut -f 1)
printf -v gain %.1f "$((rate * 100 / plain_rate))e-2"

cat <<END

Without the cache   $plain_rate requests a second
With the cache      $rate requests a second, $gain times as many
Hit ratio           $((100 * hits / (hits + misses)))%
Memory              $memory bytes, of a ceiling of $ceiling
The kill            $broken of the worker's connections broke; $errors answers were errors

\$ larder stat pages
END
larder stat pages
((errors == 0 && memory <= ceiling))
