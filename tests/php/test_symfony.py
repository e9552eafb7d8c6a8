"""Debian's Symfony, unchanged."""

from interpreter import php


def symfony(code):
    return php(r"""
        require 'Symfony/Component/Cache/autoload.php';
        $adapter = fn (...$options) => new Symfony\Component\Cache\Adapter\ApcuAdapter(...$options);
    """ + code)


def test_items_are_computed_once_and_keep_their_lifetime():
    assert symfony("""
        $first = $adapter('app', 600)->get('k', fn () => new DateTime('2020-02-03'));
        $again = $adapter('app')->get('k', fn () => 'computed again');
        return [$first == $again, $again->format('md'), apcu_key_info('app:k')['ttl']];
    """) == [True, "0203", 600]


def test_clearing_a_namespace_leaves_the_others():
    assert symfony("""
        foreach (['one', 'two'] as $namespace)
            $adapter($namespace)->get('k', fn () => null);
        return [$adapter('one')->clear(), $adapter('one')->hasItem('k'),
                $adapter('two')->getItem('k')->isHit()];
    """) == [True, False, True]


def test_a_new_version_drops_the_old_items():
    assert symfony("""
        $adapter('app', 0, 'v1')->get('k', fn () => 1);
        return [$adapter('app', 0, 'v1')->hasItem('k'), $adapter('app', 0, 'v2')->hasItem('k')];
    """) == [True, False]
