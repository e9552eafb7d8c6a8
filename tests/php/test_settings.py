"""The settings, as people type them."""

import subprocess

import pytest

from interpreter import command, php, printed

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
