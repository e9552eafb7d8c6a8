<?php

// apcu_entry() in one process.

function &by_reference(): array
{
    static $array = [1];
    return $array;
}

foreach ([null, false, 'text', [1], new ArrayObject()] as $number => $value) {
    show('computed', fn () => serialize(apcu_entry("k$number", fn () => $value)));
    show('cached', fn () => serialize(apcu_entry("k$number", fn () => 'computed again')));
}
show('argument', fn () => apcu_entry('name', fn (...$arguments) => $arguments));
show('reference', fn () => apcu_entry('reference', 'by_reference'));
show('nested', fn () => apcu_entry('outer', fn () => [apcu_entry('inner', fn () => 1), apcu_exists('outer')]));
show('both kept', fn () => apcu_fetch(['outer', 'inner']));
show('own key', fn () => [apcu_entry('own', fn () => 1 + apcu_entry('own', fn () => 1)), apcu_fetch('own')]);
show('stored meanwhile', fn () => [apcu_entry('raced', fn () => apcu_store('raced', 'first')), apcu_fetch('raced')]);
show('throws', fn () => apcu_entry('failed', fn () => throw new DomainException()));
show('after that', fn () => [apcu_exists('failed'), apcu_entry('failed', fn () => 2)]);
show('cannot be stored', fn () => apcu_entry('closure', fn () => fn () => 1));
show('after that', fn () => apcu_entry('closure', fn () => 3));

register_shutdown_function(fn () => show('after exit', fn () => apcu_entry('left', fn () => 4)));
apcu_entry('left', fn () => exit(0));
