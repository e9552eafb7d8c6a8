<?php
// APCu in forked workers, as under PHP-FPM. peers/hosted.h gives the protocol.
// Usage: php apcu.php SOCKET,SOCKET

function perform(string $verb, string $key, int $length): bool
{
    if ($verb !== 'set') {
        $value = apcu_fetch($key);
        if ($value !== false || $verb === 'get') {
            return $value !== false && strlen($value) === $length;
        }
    }
    return apcu_store($key, str_repeat('v', $length)) && $verb === 'set';
}

function work($socket): void
{
    fwrite($socket, getmypid() . "\n");
    while (($line = fgets($socket)) !== false) {
        $outcomes = '';
        $words = explode(' ', $line);
        for ($i = 0; $i + 2 < count($words); $i += 3) {
            $outcomes .= (int) perform($words[$i], $words[$i + 1], (int) $words[$i + 2]);
        }
        fwrite($socket, "$outcomes\n");
    }
}

if (!function_exists('apcu_fetch')) {
    exit(2);
}
foreach (explode(',', $argv[1]) as $descriptor) {
    if (pcntl_fork() === 0) {
        work(fopen("php://fd/$descriptor", 'r+'));
        exit;
    }
}
while (pcntl_wait($status) > 0);
