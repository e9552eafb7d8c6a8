<?php

// APCu counts whole seconds, so a TTL of 1 may last for almost 2.

apcu_store('stored', 1, 1);
apcu_add(['added' => 1], null, 1);
apcu_entry('computed', fn () => 1, 1);
apcu_store('lasting', 1, 1000);
apcu_store('made lasting', 1, 1);
apcu_store('made lasting', 2);
apcu_inc('window', 1, $counted, 1);
apcu_inc('window', 1, $counted, 1000);
apcu_inc('endless');
apcu_inc('endless', 1, $counted, 1);
apcu_store('swapped', 1, 1);
apcu_cas('swapped', 1, 2);
usleep(2_100_000);

show('left', fn () => rows(new APCUIterator(null, APC_ITER_VALUE | APC_ITER_TTL)));
show('fetch', fn () => apcu_fetch(['stored', 'added', 'computed', 'swapped']));
show('add', fn () => apcu_add('stored', 2));
show('entry', fn () => apcu_entry('computed', fn () => 2));
show('cas', fn () => apcu_cas('swapped', 2, 3));
show('new window', fn () => [apcu_inc('window', 1, $counted, 50), apcu_key_info('window')['ttl']]);
show('age', fn () => apcu_key_info('stored')['creation_time'] - apcu_key_info('lasting')['creation_time'] >= 2);

show('store, run out', fn () => [apcu_store('lasting', 2, -5), apcu_fetch('lasting')]);
show('add, run out', fn () => [apcu_add('past', 1, -5), apcu_fetch('past'), apcu_add('endless', 1, -5)]);
show('inc, run out', fn () => [apcu_inc('past', 1, $counted, -5), apcu_inc('endless', 1, $counted, -5)]);
show('entry, run out', fn () => [apcu_entry('past', fn () => 1, -5), apcu_entry('past', fn () => 2)]);
