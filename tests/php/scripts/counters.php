<?php

// apcu_inc(), apcu_dec() and apcu_cas() work on integers alone, and wrap.

foreach ([0, 5, -5, PHP_INT_MAX, PHP_INT_MIN, '5', 5.0, true, null, [5], str_repeat('5', 99)] as $start) {
    foreach ([0, 1, -1, PHP_INT_MAX, PHP_INT_MIN] as $step) {
        foreach (['apcu_inc', 'apcu_dec'] as $function) {
            apcu_store('n', $start);
            show("$function $step", fn () => [$function('n', $step, $counted), $counted, apcu_fetch('n')]);
        }
    }
    foreach ([5, 1, 0, PHP_INT_MIN] as $old) {
        apcu_store('n', $start);
        show("cas $old", fn () => [apcu_cas('n', $old, -7), apcu_fetch('n'), apcu_inc('n')]);
    }
}
show('cas creates nothing', fn () => [apcu_cas('new', 0, 1), apcu_exists('new')]);
show('dec creates', fn () => apcu_dec('new', 3));
