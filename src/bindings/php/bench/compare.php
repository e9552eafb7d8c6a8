<?php

// compare.php EXTENSION [--markdown]: larder's extension beside APCu. The two take turns.

const ROUNDS = 9;
const ROUND_NS = 100_000_000;

// Measure => [value, keys, percentage of stores, processes, target]
const MEASURES = [
    'apcu_fetch, 100 B string' => ['string', 100_000, 0, 1, 0.8],
    'apcu_fetch, array of 8 fields' => ['row', 100_000, 0, 1, null],
    'apcu_fetch, array of 100 such rows' => ['table', 1000, 0, 1, null],
    'apcu_fetch, object of 8 fields' => ['object', 100_000, 0, 1, null],
    'apcu_store, 100 B string' => ['string', 100_000, 100, 1, null],
    'apcu_store, array of 8 fields' => ['row', 100_000, 100, 1, null],
    '10% stores, 8 processes, string' => ['string', 100_000, 10, 8, 2.5],
    '10% stores, 8 processes, array' => ['row', 100_000, 10, 8, null],
];

/** The processes of workers.php, on one of the two extensions. */
final class Contender
{
    private $process;
    private array $pipes = [];

    public function __construct(string $extension, string $value, int $keys, int $stores, private int $processes)
    {
        // Every key fits in both, and APCu has a slot for each.
        $this->process = proc_open(
            [
                PHP_BINARY, '-n', "-dextension=$extension", '-dapc.enable_cli=1', '-dapc.shm_size=128M',
                "-dapc.entries_hint=$keys", '-ddisplay_errors=stderr',
                __DIR__ . '/workers.php', $value, $keys, $stores, $processes,
            ],
            [['pipe', 'r'], ['pipe', 'w']],
            $this->pipes
        );
        $this->collect();
    }

    /** Runs a round, and returns the nanoseconds per call of all the processes together. */
    public function round(): float
    {
        $start = hrtime(true);
        fwrite($this->pipes[0], str_repeat(pack('q', $start + ROUND_NS), $this->processes));
        $calls = $this->collect();
        return (hrtime(true) - $start) / $calls;
    }

    private function collect(): int
    {
        $calls = 0;
        for ($i = 0; $i < $this->processes; $i++) {
            $line = trim(fgets($this->pipes[1]));
            $calls += is_numeric($line) ? $line : throw new RuntimeException("A worker failed. $line");
        }
        return $calls;
    }

    public function __destruct()
    {
        proc_close($this->process);
    }
}

function row(bool $markdown, string ...$cells): void
{
    $format = $markdown ? '| %-36s | %-11s | %-16s | %-6s | %s |' : '  %-36s  %-11s  %-16s  %-6s  %s';
    vprintf("$format\n", $cells);
}

if (!dl('apcu') || ini_get('larder.name') !== false) {
    throw new RuntimeException('APCu itself is needed, to compare with: install it in place of php-larder.');
}

$markdown = in_array('--markdown', $argv);
printf("\n%sPHP %s, as a multiple of APCu's speed: Zipf 0.99\n\n", $markdown ? '### ' : '', PHP_VERSION);
row($markdown, 'Measure', 'Result', 'Target', 'Met', 'Behind it');
echo $markdown ? "|---|---|---|---|---|\n" : '';

foreach (MEASURES as $measure => [$value, $keys, $stores, $processes, $target]) {
    $ours = new Contender($argv[1], $value, $keys, $stores, $processes);
    $theirs = new Contender('apcu', $value, $keys, $stores, $processes);
    $rounds = [];
    while (count($rounds) < ROUNDS) {
        [$ourTime, $theirTime] = [$ours->round(), $theirs->round()];
        $rounds[] = [$theirTime / $ourTime, $ourTime, $theirTime];
    }
    unset($theirs, $ours);

    sort($rounds);
    [$ratio, $ourTime, $theirTime] = $rounds[intdiv(ROUNDS, 2)];
    row(
        $markdown,
        $measure,
        sprintf('%.2f x', $ratio),
        $target ? "$target x or more" : '',
        $target ? ($ratio >= $target ? 'met' : 'MISSED') : '',
        sprintf('%.0f ns against %.0f ns; rounds %.2f to %.2f x', $ourTime, $theirTime, $rounds[0][0], end($rounds)[0])
    );
}
