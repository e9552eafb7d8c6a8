<?php

// What a library or a static analyser can learn by reflection.

$extension = new ReflectionExtension('apcu');
echo $extension->getName(), "\n";
show('version', fn () => version_compare(phpversion('apcu'), '5.1.22', '>='));
show('enabled', 'apcu_enabled');

$functions = array_filter($extension->getFunctions(), fn ($function) => !str_starts_with($function->name, 'larder_'));
ksort($functions);
echo implode($functions), new ReflectionClass('APCUIterator');
var_dump(array_filter($extension->getConstants(), fn ($name) => $name[0] !== "\0", ARRAY_FILTER_USE_KEY));

foreach (ini_get_all('apcu') as $name => $setting) {
    if (str_starts_with($name, 'apc.')) {
        show($name, fn () => $setting);
    }
}
