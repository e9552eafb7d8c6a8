<?php

// The descriptions have APCu's shape, and its figures where those mean the same.

function shape(mixed $value): mixed
{
    return is_array($value) ? array_map('shape', $value) : gettype($value);
}

apcu_store('k', 'value', 300);
apcu_fetch(['k', 'k', 'missing']);
apcu_exists(['k', 'missing']);

$info = apcu_key_info('k');
show('key', fn () => [shape($info), $info['ttl'], apcu_key_info('missing')]);

$info = apcu_cache_info();
show('cache', fn () => shape(['slot_distribution' => []] + $info));
show('fields', fn () => array_keys($info));
show('limited', fn () => shape(apcu_cache_info(true)));
foreach (['ttl', 'num_hits', 'num_misses', 'num_inserts', 'num_entries', 'expunges', 'memory_type'] as $field) {
    show($field, fn () => $info[$field]);
}
show('listed', fn () => [$info['cache_list'][0]['info'], $info['cache_list'][0]['mem_size'] == $info['mem_size']]);

$limited = apcu_cache_info(true);
show('agreed', fn () => [$limited['num_entries'], $limited['mem_size'] == $info['mem_size']]);

$memory = apcu_sma_info();
show('memory', fn () => [shape($memory), shape(apcu_sma_info(true)), round($memory['seg_size'] / 2 ** 20)]);
apcu_store('large', str_repeat('x', 1_000_000));
show('taken', fn () => round(($memory['avail_mem'] - apcu_sma_info(true)['avail_mem']) / 1e6));
show('cleared', fn () => [apcu_clear_cache(), apcu_cache_info()['cache_list']]);

apcu_fetch('k');
$info = apcu_cache_info(true);
foreach (['num_hits', 'num_misses', 'num_inserts', 'num_entries', 'mem_size', 'expunges'] as $field) {
    show("$field since the clear", fn () => $info[$field]);
}
