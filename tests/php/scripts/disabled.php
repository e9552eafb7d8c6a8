<?php

// Every call, while the cache is off.

show('enabled', 'apcu_enabled');
show('setting', fn () => ini_get('apc.enabled'));
show('store', fn () => [apcu_store('k', 1), apcu_add('k', 1), apcu_store(['k' => 1])]);
show('fetch', fn () => [apcu_fetch('k', $found), $found, apcu_fetch(['k'])]);
show('exists', fn () => [apcu_exists('k'), apcu_exists(['k'])]);
show('count', fn () => [apcu_inc('k', 1, $counted), $counted, apcu_dec('k'), apcu_cas('k', 0, 1)]);
show('delete', fn () => [apcu_delete('k'), apcu_delete(['k']), apcu_clear_cache()]);
show('entry', fn () => apcu_entry('k', fn () => 1));
show('key', fn () => apcu_key_info('k'));
show('cache', 'apcu_cache_info');
show('memory', 'apcu_sma_info');
show('iterator', fn () => new APCUIterator());
