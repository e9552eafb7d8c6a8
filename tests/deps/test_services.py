"""tools/deps.sh on a host that runs nginx, and once had memcached."""

import os
from pathlib import Path

import pytest
from programs import ROOT, run

POLICY = Path("usr/sbin/policy-rc.d")
SITE_POLICY = "#!/bin/sh\nexit 104\n"

# An install adds redis and memcached, each enabled, and a template unit that is not. Like a
# package's script, it asks the policy whether to start them.
STAND_INS = {
    "apt-get": """
        echo "$*" >>calls
        [ "$1" = install ] || exit 0
        seq 500
        printf 'installed %s\\n' nginx memcached redis >packages
        usr/sbin/policy-rc.d redis start; echo $? >ours
        env -i usr/sbin/policy-rc.d ssh restart; echo $? >others
        [ -z "$KILLED" ] || kill -KILL $PPID
        exit "${APT_STATUS-0}"
    """,
    "dpkg-query": """
        [ "$1" != --show ] || exec cat packages
        shift
        printf '/lib/systemd/system/%s.service\\n' "$@" "$1@"
    """,
    "systemctl": """
        case $1 in
        list-unit-files) printf '%s.service enabled enabled\\n' memcached nginx redis ssh ;;
        disable) echo "$3" >>disabled ;;
        esac
    """,
}


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture(autouse=True)
def host(scratch, monkeypatch):
    for name, text in STAND_INS.items():
        write_script(Path("usr/sbin", name), f"#!/bin/sh\n{text}")
    Path("packages").write_text("installed nginx\nconfig-files memcached\n")
    monkeypatch.setenv("PATH", os.path.abspath("usr/sbin"), prepend=os.pathsep)
    monkeypatch.setenv("DPKG_ROOT", os.getcwd())
    monkeypatch.setenv("TMPDIR", os.getcwd())


def deps(**options):
    return run(ROOT / "tools/deps.sh", "nginx", "memcached", "redis", **options)


def words(file):
    return Path(file).read_text().split()


@pytest.mark.parametrize("status", [0, 100], ids=["whole", "failing halfway"])
def test_the_services_that_an_install_adds_never_start_and_are_disabled_and_no_other(status):
    deps(status=status, APT_STATUS=status)
    assert words("disabled") == ["memcached.service", "redis.service"]
    assert words("ours") == ["101"] and words("others") == ["0"]
    assert not POLICY.exists()


def test_a_second_run_leaves_alone_what_has_been_enabled_since():
    Path("packages").write_text("installed nginx\ninstalled memcached\ninstalled redis\n")
    deps()
    assert not Path("disabled").exists() and not Path("calls").exists()


def test_the_sites_own_policy_holds_for_others_and_comes_back_even_after_a_kill():
    write_script(POLICY, SITE_POLICY)
    deps(status=-9, KILLED="yes")
    run(POLICY, "ssh", "restart", status=104)
    Path("packages").write_text("installed nginx\n")
    deps()
    assert words("ours") == ["101"] and words("others") == ["104"]
    assert POLICY.read_text() == SITE_POLICY


def test_apts_output_is_shown_only_if_it_fails():
    assert "\n500\n" in deps(status=100, APT_STATUS=100)
    Path("packages").write_text("installed nginx\n")
    assert deps().count("\n") == 2
