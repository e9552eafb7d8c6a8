<?php

// Keys of every type, alone and in arrays, and wrong arguments.

class Typed
{
    public bool $flag = false;
    public array $list = [];
}

$name = 'a';
$keys = [
    'a', '', "a\0b", str_repeat('k', 4000), '5', 5, 1.5, true, null,
    [], ['a', 'missing'], ['a' => 1, 'b' => 2, 7 => 3], ['a', 5, null, ['a']], [&$name],
];
$calls = [
    'apcu_add' => [1], 'apcu_store' => [2], 'apcu_exists' => [], 'apcu_fetch' => [], 'apcu_inc' => [],
    'apcu_dec' => [2], 'apcu_cas' => [1, 9], 'apcu_entry' => ['strlen'], 'apcu_delete' => [],
];
foreach ($keys as $number => $key) {
    foreach ($calls as $function => $rest) {
        apcu_add('a', 1);
        show("$function $number", fn () => $function($key, ...$rest));
        show("$function $number again", fn () => $function($key, ...$rest));
    }
}

foreach (array_keys($calls) as $function) {
    show("$function()", $function);
    show("$function(1, 2, 3, 4, 5)", fn () => $function(1, 2, 3, 4, 5));
}
show('no value', fn () => apcu_store('k'));
show('TTL as text', fn () => [apcu_store('k', 1, '60'), apcu_key_info('k')['ttl']]);
show('TTL as a word', fn () => apcu_store('k', 1, 'soon'));
show('by name', fn () => apcu_store(value: 3, key: 'k', ttl: 5));
show('no callback', fn () => apcu_entry('k', 'no such function'));
show('an object as a key', fn () => apcu_fetch(new stdClass()));

$typed = new Typed();
show('typed success', fn () => [apcu_fetch('k', $typed->flag), $typed]);
show('mistyped success', fn () => apcu_fetch('k', $typed->list));
show('success of an array', fn () => [apcu_fetch(['missing'], $found), $found]);
