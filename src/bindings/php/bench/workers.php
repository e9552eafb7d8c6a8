<?php

// workers.php VALUE KEYS STORES PROCESSES: fills the cache and forks. Each process then reads
// deadlines from standard input, and prints how many calls it made before each.

const ZIPF = 0.99;
const BATCH = 100;
const BATCHES = 2000;

function record(int $id): array
{
    return [
        'id' => $id, 'name' => "Product number $id", 'slug' => "product-number-$id", 'price' => 9.5,
        'stock' => 120, 'active' => true, 'tags' => ['new', 'sale'], 'updated' => '2024-05-06 07:08:09',
    ];
}

/**
 * Draws a key whose rank follows Zipf's law, by inverting the continuous distribution. Each draw is
 * a string of its own, so that the timed loop reads its keys in the order that they lie in memory.
 */
function draw(array $keys): string
{
    $total = (count($keys) + 1) ** (1 - ZIPF) - 1;
    $rank = (mt_rand() / (mt_getrandmax() + 1) * $total + 1) ** (1 / (1 - ZIPF));
    return str_repeat($keys[(int) $rank - 1], 1);
}

/**
 * A batch is the keys to fetch, then those to store. A miss fails the run: it would skew the time.
 */
function run(array $batches, mixed $value, int $deadline): string
{
    static $next = 0;
    $calls = 0;
    do {
        [$fetches, $stores] = $batches[$next++ % BATCHES];
        foreach ($fetches as $key) {
            if (apcu_fetch($key) === false) {
                return "$key is missing.";
            }
        }
        foreach ($stores as $key) {
            if (!apcu_store($key, $value)) {
                return "$key was not stored.";
            }
        }
        $calls += BATCH;
    } while (hrtime(true) < $deadline);
    return $calls;
}

[, $kind, $count, $stores, $processes] = $argv;
$value = match ($kind) {
    'string' => str_repeat('x', 100),
    'row' => record(1),
    'table' => array_map('record', range(1, 100)),
    'object' => (object) record(1),
};
$keys = array_map(fn ($number) => sprintf('page:%015d', $number), range(1, $count));
apcu_store(array_fill_keys($keys, $value));
mt_srand(0);
shuffle($keys);

// Each process forks the next, and outlives it.
$number = 1;
while ($number < $processes && pcntl_fork() === 0) {
    $number++;
}
mt_srand($number);
$batches = [];
while (count($batches) < BATCHES) {
    $batch = array_map(fn () => draw($keys), range(1, BATCH));
    $batches[] = [array_slice($batch, $stores), array_slice($batch, 0, $stores)];
}

// Page faults come before the first round.
$intact = array_filter($keys, fn ($key) => apcu_fetch($key) == $value) === $keys;
echo $intact ? "0\n" : "The cache did not keep the values.\n";

stream_set_read_buffer(STDIN, 0);
while ($deadline = fread(STDIN, 8)) {
    echo run($batches, $value, unpack('q', $deadline)[1]) . "\n";
}
pcntl_wait($status);
