<?php

// Every kind of value comes back as APCu gives it.

enum Suit: string
{
    case Hearts = 'h';
}

class Sleeper
{
    public int $woken = 0;
    private array $secret = [1];

    public function __sleep(): array
    {
        apcu_store('slept', [new stdClass()]);
        return ['woken', 'secret'];
    }

    public function __wakeup(): void
    {
        $this->woken += count(apcu_fetch('slept'));
    }
}

class Insomniac
{
    public function __wakeup(): void
    {
        throw new LengthException();
    }
}

$object = (object) ['a' => 1];
$circular = new stdClass();
$circular->self = $circular;
$shared = 1;
$recursive = [1];
$recursive[] = &$recursive;
$holed = [1, 2, 3, 4];
unset($holed[1], $holed[3]);
$deep = array_reduce(range(1, 70), fn ($inner) => [$inner]);
$columns = array_fill_keys(array_map(fn ($n) => "column $n", range(1, 100)), 0);

$values = [
    null, false, true, 0, -1, 63, 64, PHP_INT_MAX, PHP_INT_MIN, 0.0, -0.0, 0.1, 1e308, INF, -INF, NAN,
    '', 'a', '5', '007', "\0\xff\n", 'N;', str_repeat('a', 4095), str_repeat('b', 4096), str_repeat('c', 4097),
    [], [[]], [5 => 'a', 2 => 'b'], [-1 => 1, '' => 2, '01' => 3, PHP_INT_MAX => 4], $holed, $deep,
    [$columns, $columns], range(1, 3000), [&$shared, &$shared], $recursive, [STDIN],
    $object, [$object, $object], $circular, Suit::Hearts, [Suit::Hearts], new ArrayObject([1]),
    new Sleeper(), new Insomniac(), [1, new Insomniac()], fn () => 1, [1, fn () => 1], STDIN,
];
$values[] = array_filter($values, 'is_scalar');

foreach ($values as $number => $value) {
    show("store $number", fn () => apcu_store("k$number", $value));
    show("exists $number", fn () => apcu_exists("k$number"));
    // Serialising shows which parts are one object or one reference.
    show("fetch $number", fn () => [serialize(apcu_fetch("k$number", $found)), $found]);
}

foreach ([$holed, [], [5 => 1], ['a' => 1]] as $array) {
    apcu_store('array', $array);
    show('append', function () {
        $array = apcu_fetch('array');
        $array[] = 'next';
        return [$array, apcu_fetch('array')];
    });
}

$large = str_repeat(implode(array_map('chr', range(0, 250))), 12_000);
show('large', fn () => [apcu_store('large', $large), apcu_fetch('large') === $large]);
