<?php

// Counts a visit in a locked session, and tries what Laravel's cache does. Usage: session.php SOCKET

ini_set('session.save_handler', 'redis');
ini_set('session.save_path', "unix://$argv[1]");
ini_set('session.use_cookies', '0');
ini_set('redis.session.locking_enabled', '1');
ini_set('redis.session.lock_retries', '-1');
ini_set('redis.session.lock_expire', '60');
session_id('visitor');
session_start();
$visits = $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
session_write_close();

$redis = new Redis();
$redis->connect($argv[1]);
$key = 'own' . getmypid();
$add = "return redis.call('exists', KEYS[1]) < 1 and redis.call('setex', KEYS[1], 60, ARGV[1])";
$added = [$redis->eval($add, [$key, 'a'], 1), $redis->eval($add, [$key, 'b'], 1)];
echo json_encode([$visits, $added, $redis->get($key)]);
