<?php

// random.php SEED STEPS: calls chosen at random, on few enough keys that they meet.

function pick(array $choices): mixed
{
    return $choices[mt_rand(0, count($choices) - 1)];
}

function some(callable $make): array
{
    return array_map(fn () => $make(), array_fill(0, mt_rand(0, 5), null));
}

function name(): string
{
    return pick(['a', 'b:', "\0", '0:']) . pick(['', 'x', 'y', 'z', str_repeat('long', 200)]);
}

function number(): int
{
    return pick([0, 1, 2, -1, PHP_INT_MAX, PHP_INT_MIN, mt_rand() << mt_rand(0, 40)]);
}

function value(int $depth = 0): mixed
{
    $inner = fn () => value($depth + 1);
    return match (mt_rand(0, $depth < 3 ? 9 : 5)) {
        0, 1 => number(),
        2 => pick([null, true, false]),
        3 => number() / 7,
        4 => (string) number(),
        5 => str_repeat(chr(mt_rand(0, 255)), mt_rand(0, 1 << mt_rand(0, 15))),
        6 => some($inner),
        7, 8 => array_column(some(fn () => [pick([name(), number() >> 1]), $inner()]), 1, 0),
        9 => (object) ['field' => $inner()],
    };
}

function ttl(): int
{
    return pick([0, 0, 1000, 86400]);
}

function pairs(): array
{
    return array_column(some(fn () => [name(), value()]), 1, 0);
}

function search(): APCUIterator
{
    return new APCUIterator(pick(['/^a/', '/x$/', '/^0:/', some('name')]), APC_ITER_VALUE | APC_ITER_TTL);
}

$calls = [
    'store' => fn () => apcu_store(name(), value(), ttl()),
    'store integer' => fn () => apcu_store(name(), number(), ttl()),
    'store many' => fn () => apcu_store(pairs(), null, ttl()),
    'add' => fn () => apcu_add(name(), value(), ttl()),
    'add many' => fn () => apcu_add(pairs(), null, ttl()),
    'fetch' => fn () => [apcu_fetch(name(), $found), $found],
    'fetch many' => fn () => apcu_fetch(some('name')),
    'exists' => fn () => apcu_exists(pick([name(), array_unique(some('name'))])),
    'delete' => fn () => apcu_delete(pick([name(), some('name')])),
    'inc' => fn () => [apcu_inc(name(), number(), $counted, ttl()), $counted],
    'dec' => fn () => [apcu_dec(name(), number(), $counted, ttl()), $counted],
    'cas' => fn () => apcu_cas(name(), number(), number()),
    'entry' => fn () => apcu_entry(name(), fn () => value(), ttl()),
    'ttl' => fn () => apcu_key_info(name())['ttl'] ?? null,
    'scan' => fn () => rows(search()),
    'count' => fn () => apcu_cache_info(true)['num_entries'],
    'purge' => fn () => mt_rand(0, 9) ? apcu_delete(search()) : apcu_clear_cache(),
];

mt_srand((int) $argv[1]);
for ($step = 0; $step < $argv[2]; $step++) {
    $label = pick(array_keys($calls));
    echo "$step $label ", md5(serialize($calls[$label]())), "\n";
}
