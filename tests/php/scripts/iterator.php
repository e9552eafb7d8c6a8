<?php

// APCUIterator, and deleting through one.

class Unconstructed extends APCUIterator
{
    public function __construct()
    {
    }
}

const SAME_IN_BOTH = APC_ITER_TYPE | APC_ITER_KEY | APC_ITER_VALUE | APC_ITER_DTIME | APC_ITER_TTL;

foreach (range(1, 250) as $number) {
    apcu_store("user:$number", [$number], $number % 3 * 100);
}
apcu_store(['' => 0, "line\nbreak" => 1, "\xff" => 2, 'USER:1' => 3, 12 => 4]);

foreach ([null, '', '/^user:1.$/', '/^user:1$/i', '/^.$/u', '/^$/', '/none/', ['user:7', 'none'], []] as $search) {
    $iterator = new APCUIterator($search, SAME_IN_BOTH, 7);
    show(json_encode($search), fn () => [rows($iterator), $iterator->getTotalCount()]);
    show('rewound', fn () => iterator_count($iterator));
}
foreach ([APC_ITER_NONE, APC_ITER_ALL, ...array_map(fn ($bit) => 1 << $bit, range(0, 11))] as $format) {
    show("format $format", fn () => array_map('gettype', (new APCUIterator(['user:1'], $format))->current()));
}
show('deleted list', fn () => rows(new APCUIterator(null, APC_ITER_KEY, 0, APC_LIST_DELETED)));

$one = new APCUIterator('/^user:5$/', APC_ITER_MEM_SIZE);
show('size', fn () => $one->getTotalSize() === $one->current()['mem_size']);
foreach (['key', 'valid', 'next', 'valid', 'key', 'current', 'next', 'rewind', 'key'] as $method) {
    show($method, fn () => $one->$method());
    show("$method, unconstructed", fn () => (new Unconstructed())->$method());
}
show('clone', fn () => clone $one);

show('delete by pattern', fn () => apcu_delete(new APCUIterator('/^user:..$/', APC_ITER_KEY)));
show('delete by names', fn () => apcu_delete(new APCUIterator(['user:1', 'none'])));
show('delete nothing', fn () => apcu_delete(new APCUIterator('/none/')));
show('delete unconstructed', fn () => apcu_delete(new Unconstructed()));
foreach (new APCUIterator('/^user:1..$/') as $key => $row) {
    apcu_delete($key);
}
show('left', fn () => array_keys(rows(new APCUIterator())));
