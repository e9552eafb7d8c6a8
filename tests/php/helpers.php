<?php

// What the tests' scripts share.

/** Prints a call's result, or what it throws. A warning shows, but not its wording. */
function show(string $label, callable $call): void
{
    echo $label, ': ';
    set_error_handler(fn (int $level) => print("(error of level $level) "));
    try {
        var_dump($call());
    } catch (Throwable $thrown) {
        echo 'throws ', $thrown::class, "\n";
    }
    restore_error_handler();
}

/** An iterator's rows by key, since a scan has no order. */
function rows(APCUIterator $iterator): array
{
    $rows = iterator_to_array($iterator);
    ksort($rows, SORT_STRING);
    return $rows;
}

/** Runs a job in a child process, and returns its id. */
function spawn(callable $job): int
{
    $pid = pcntl_fork();
    if ($pid === 0) {
        $job();
        exit(0);
    }
    return $pid;
}

/** Waits for a child, and returns its wait status. */
function reap(int $pid): int
{
    pcntl_waitpid($pid, $status);
    return $status;
}

/** Runs a job in several children at once. */
function together(int $count, callable $job): void
{
    $pids = array_map(fn () => spawn($job), range(1, $count));
    if (array_filter(array_map('reap', $pids))) {
        throw new RuntimeException('A child failed');
    }
}

/** Waits until another process has stored a key. */
function await(string $key): void
{
    for ($tries = 0; !apcu_exists($key); $tries++) {
        if ($tries > 30_000) {
            throw new RuntimeException("No one stored $key");
        }
        usleep(1000);
    }
}

/** Starts a child, and returns once it is computing a key. It goes on when "go" is stored. */
function computing(string $key, callable $then): int
{
    $pid = spawn(fn () => apcu_entry($key, function () use ($then) {
        apcu_store('begun', true);
        await('go');
        return $then();
    }));
    await('begun');
    return $pid;
}

/** Stores pages that have a TTL, and returns how many it could. */
function fill(int $count, int $size = 4000): int
{
    $store = fn (int $number) => apcu_store("filler:$number", str_repeat('x', $size), 3600);
    return count(array_filter(range(1, $count), $store));
}
