<?php

// The application under PHP-FPM. The query holds an action and its arguments, as JSON.

require __DIR__ . '/helpers.php';

/** Answers once several requests are here at once, each of which must have its own worker. */
function meet(string $round, int $count): array
{
    apcu_store("$round:" . getmypid(), getmypid());
    if (apcu_inc("arrived at $round") === $count) {
        apcu_store("all at $round", true);
    }
    await("all at $round");
    return array_column(rows(new APCUIterator("/^$round:/")), 'value');
}

/** Tries a rate limit many times, and says how often it was let through. */
function knock(int $times, int $limit): int
{
    return count(array_filter(range(1, $times), fn () => apcu_inc('knocks', 1, $counted, 3600) <= $limit));
}

function long_page(int $number): string
{
    return str_repeat(sprintf('%07d ', $number), 500);
}

function store_pages(int $count): int
{
    return count(array_filter(range(1, $count), fn ($n) => apcu_store("long:$n", long_page($n))));
}

function kept_pages(int $count): int
{
    return count(array_filter(range(1, $count), fn ($n) => apcu_fetch("long:$n") === long_page($n)));
}

/** Writes until it is killed. */
function churn(): never
{
    apcu_store('churner', getmypid());
    for ($i = 0;; $i++) {
        apcu_store('churn', str_repeat(chr(65 + $i % 26), 1000));
    }
}

/** Ends the request, but not the worker, while a key is being computed. */
function abandon(string $key, string $how): void
{
    $fail = fn () => str_repeat('x', 1 << 40);
    if ($how === 'fiber') {
        $fiber = new Fiber(fn () => apcu_entry($key, fn () => Fiber::suspend()));
        $fiber->start();
        $fail();
    }
    apcu_entry($key, $how === 'exit' ? fn () => exit() : $fail);
}

/** Takes a lock, and ends the request without releasing it. */
function leave_locked(string $name, string $how): void
{
    apcu_store('holder', [getmypid(), larder_lock($name)]);
    if ($how === 'time limit') {
        set_time_limit(1);
    }
    match ($how) {
        'return' => null,
        'exit' => exit(),
        'exception' => throw new RuntimeException(),
        'fatal' => str_repeat('x', 1 << 40),
        'time limit', 'wait' => larder_blpop('nothing', INF),
        'shutdown' => register_shutdown_function(function () use ($name) {
            larder_unlock($name, apcu_fetch('holder')[1]);
            larder_lock($name);
            exit();
        }),
    };
}

/** Adds to a count in two steps, which only the lock keeps together. */
function count_locked(int $times): array
{
    for ($fences = []; count($fences) < $times;) {
        $fence = larder_lock('count', timeout: 30);
        $count = (int) apcu_fetch('count');
        usleep(50);
        apcu_store('count', $count + 1);
        $fences[$count] = $fence;
        larder_unlock('count', $fence);
    }
    return array_map(null, array_keys($fences), $fences);
}

/** As knock(), with a sliding window. */
function knock_limited(int $times, int $limit): int
{
    return count(array_filter(range(1, $times), fn () => larder_rate_limit('door', $limit, 3600)['allowed']));
}

/** Takes jobs until it is told to stop, and lists them. */
function work(): array
{
    for ($done = []; ($job = larder_blpop(['urgent', 'jobs'], 30)[1]) !== 'stop';) {
        $done[] = $job;
    }
    return $done;
}

/** Every key that any call will name. */
function survey(): array
{
    $info = apcu_cache_info();
    return [array_keys(rows(new APCUIterator())), array_column($info['cache_list'], 'info'), $info['num_entries']];
}

function purge(): bool
{
    return apcu_delete(new APCUIterator('/./'));
}

/** Starts what must outlast the traffic: sessions, a lock and a metric. */
function open_shop(int $users): bool
{
    foreach (range(1, $users) as $user) {
        apcu_store("session:$user", ['user' => $user], 1800);
    }
    return apcu_add('lock', true, 600) && apcu_store('metric:about', 'visits served');
}

/** One request of a busy site, which renders pages that nobody has asked for yet. Lists its faults. */
function visit(int $number, int $users): array
{
    $faults = [];
    $render = fn (string $key) => str_repeat(md5($key), 125);
    foreach (['home', ...range(10 * $number, 10 * $number + 9)] as $page) {
        if (apcu_entry("page:$page", $render, 3600) !== $render("page:$page")) {
            $faults[] = "page $page is wrong";
        }
    }
    $user = $number % $users + 1;
    if (apcu_fetch("session:$user") !== ['user' => $user]) {
        $faults[] = "user $user is logged out";
    }
    if (apcu_add('lock', true, 600)) {
        $faults[] = 'the lock was taken twice';
    }
    apcu_inc('metric:visits');
    if (count(rows(new APCUIterator('/^metric:/'))) !== 2) {
        $faults[] = 'a metric is gone';
    }
    return $faults;
}

[$action, $arguments] = json_decode(rawurldecode($_SERVER['QUERY_STRING']), true);
echo json_encode($action(...$arguments));
