"""The settings, as people type them."""

import subprocess

import pytest

from interpreter import command, output, php, printed, tool

SIZE = "return apcu_sma_info(true)['seg_size'] / 2 ** 20;"
NAMED = "larder.name=pages"


@pytest.mark.parametrize("size", ["8M", "8m", "8mb", "8MiB", "8 MB", "8192K", "8388608"])
def test_sizes(size):
    assert php(SIZE, f"apc.shm_size={size}") == 8


def test_a_small_number_is_megabytes_as_in_apcu():
    text = printed("echo apcu_sma_info(true)['seg_size'];", "apc.shm_size=8")
    assert "taken as 8M" in text and text.endswith(str(8 << 20))


@pytest.mark.parametrize("setting", [
    "apc.shm_size=plenty",
    "apc.preload_path=/srv/data",
    "larder.mode=rw",
    "larder.mode=1777",
    "larder.compress_above=on",
    "larder.compress_above=lz4",
    "larder.events_size=some",
    "larder.disk=cache/tier",
    "larder.disk_size=plenty",
    "larder.lease_time=0",
    "larder.lease_time=5m",
])
def test_a_bad_setting_is_named(setting):
    text = printed("var_dump(apcu_store('k', 1));", setting)
    assert f"Warning: {setting.split('=')[0]} is " in text and "bool(true)" in text


@pytest.mark.parametrize("setting, cause", [
    ("apc.shm_size=100K", "apc.shm_size=100K"),
    ("larder.policy=newest", "allkeys-lru"),
])
def test_php_does_not_start_without_its_cache(setting, cause):
    done = subprocess.run([*command(setting), "-r", "echo 'ran';"], capture_output=True, text=True)
    assert done.returncode != 0 and cause in done.stdout and not done.stdout.endswith("ran")


def test_a_policy_applies():
    assert php("""
        for ($i = 0; $i < 10000 && apcu_store("k$i", str_repeat('x', 1000)); $i++);
        return [$i < 10000, apcu_exists('k0')];
    """, "apc.shm_size=2M", "larder.policy=NoEviction") == [True, True]


@pytest.mark.parametrize("settings", [[], [NAMED]], ids=["anonymous", "named"])
def test_long_values_are_compressed_on_request(settings):
    assert php("""
        apcu_store('k', $long = str_repeat('x', 100000));
        return [apcu_cache_info(true)['mem_size'] < 2000, apcu_fetch('k') === $long];
    """, *settings, "larder.compress_above=1kb") == [True, True]


@pytest.mark.parametrize("off", ["off", "Off", '"OFF"', "0", "none"])
def test_compression_lasts_until_it_is_turned_off(off):
    def after(*settings):
        php("apcu_store('k', 1);", NAMED, *settings)
        return tool("config", "pages")["compress-above"]

    assert after("larder.compress_above=1K") == after() == 1024
    assert after(f"larder.compress_above={off}") == 0


def test_a_pool_turns_the_ring_on_and_off(serve):
    fpm = serve(NAMED, "larder.events_size=64K")
    assert fpm.call("apcu_store", "kept", 1) and tool("config", "pages")["events"] == 65536
    fpm.edit(NAMED, "larder.events_size=off")
    fpm.reload()
    assert fpm.call("apcu_store", "k", 1) and tool("config", "pages")["events"] == 0
    assert fpm.call("apcu_fetch", "kept") == 1


def test_a_script_never_shrinks_a_cache_or_relaxes_its_policy():
    assert php("return fill(2000);", NAMED, "apc.shm_size=16M", "larder.policy=noeviction") == 2000
    assert php("""
        for ($i = 0; $i < 2000; $i++)
            apcu_inc('runs');
        return apcu_cache_info(true)['num_entries'];
    """, NAMED, "apc.shm_size=4M", "larder.policy=allkeys-lru") == 2001
    assert tool("stat", "pages").items() >= {"size_bytes": 16 << 20, "policy": "noeviction"}.items()


def test_only_a_write_creates_a_named_cache(folder):
    assert php("""
        return [apcu_enabled(), apcu_fetch('k'), apcu_exists('k'), apcu_key_info('k'),
                apcu_cas('k', 1, 2), apcu_delete('k'), apcu_delete(new APCUIterator()),
                apcu_clear_cache(), rows(new APCUIterator()), apcu_cache_info()['num_entries'],
                apcu_sma_info()['seg_size'] >> 20, apcu_sma_info()['avail_mem'] > 4 << 20];
    """, NAMED, "apc.shm_size=8M") == [
        True, False, False, None, False, False, True, True, [], 0, 8, True]
    assert not list(folder.iterdir())
    assert php("return apcu_entry('k', fn () => 1);", NAMED) == 1
    assert (folder / "larder.pages").exists()


def test_a_script_reserves_its_cache_at_the_first_write_of_any_child():
    before, after, value = php("""
        $is_memfd = fn ($fd) => str_contains(@readlink($fd), 'memfd:');
        $memfds = array_filter(glob('/proc/self/fd/*'), $is_memfd);
        $memfd = fopen('php://fd/' . basename(current($memfds)), 'r');
        $taken = fn () => fstat($memfd)['blocks'] * 512 >> 20;
        apcu_fetch('k');
        $before = $taken();
        together(1, fn () => apcu_store('k', 'shared'));
        return [$before, $taken(), apcu_fetch('k')];
    """, "apc.shm_size=64M")
    assert before < 4 and after >= 60 and value == "shared"


@pytest.mark.parametrize("settings", [[], [NAMED]], ids=["anonymous", "named"])
def test_128m_fits_a_gigabyte_of_addresses(settings):
    limited = ["prlimit", f"--as={1 << 30}", *command("apc.shm_size=128M", *settings)]
    assert output(*limited, "-r", "apcu_store('k', 'fits'); echo apcu_fetch('k');") == "fits"


def test_an_anonymous_cache_ends_with_php(folder):
    assert php("return apcu_store('k', 1);") is True
    assert php("return apcu_fetch('k');") is False
    assert not list(folder.iterdir())


def test_a_named_cache_lasts_and_keeps_its_size_until_one_is_given():
    assert php("return apcu_store('k', [1]);", NAMED, "apc.shm_size=8M") is True
    assert php(SIZE, NAMED) == 8
    assert php(SIZE, NAMED, "apc.shm_size=16M") == 16
    assert php("return apcu_fetch('k');", NAMED) == [1]
    assert php("return apcu_fetch('k');", "larder.name=other") is False


@pytest.mark.parametrize("settings, mode", [([], 0o600), (["larder.mode=0660"], 0o660)])
def test_the_mode_of_a_named_cache(settings, mode, folder):
    php("apcu_store('k', 1);", NAMED, *settings)
    assert (folder / "larder.pages").stat().st_mode & 0o777 == mode


def test_a_cache_that_cannot_be_opened_warns_once_and_misses(folder):
    text = printed(
        "echo json_encode([apcu_store('k', 1), apcu_fetch('k'), apcu_entry('k', fn () => 2)]);",
        f"larder.name={folder}/missing/cache",
    )
    assert text.count("Warning") == 1 and f"{folder}/missing" in text
    assert text.endswith("[false,false,2]")


def test_processes_need_not_agree_on_a_serializer():
    igbinary = ["extension=igbinary", "apc.serializer=igbinary"]
    php("apcu_store('theirs', (object) ['a' => 1]);", NAMED, *igbinary)
    php("apcu_store('ours', (object) ['b' => 2]);", NAMED)
    fetch = "return apcu_fetch(['theirs', 'ours']);"
    assert php(fetch, NAMED, *igbinary) == {"theirs": {"a": 1}, "ours": {"b": 2}}
    assert php(fetch, NAMED) == {"ours": {"b": 2}}
