"""What the larder tool makes of PHP's caches."""

import json
import os
import pwd
import re
import subprocess

import pytest

from fpm import WWW, as_root
from interpreter import HERE, TIMEOUT, TOOL, command, output, printed, tool

USER = pwd.getpwnam("www-data") if WWW else pwd.getpwuid(os.geteuid())


def attempt(*words):
    done = subprocess.run([TOOL, *words], capture_output=True, text=True, timeout=TIMEOUT)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def name(serve):
    """The name of a master's cache, in which a pool has stored a key."""
    fpm = serve()
    assert fpm.call("apcu_store", "greeting", "hello")
    return f"pid:{fpm.master.pid}"


def test_ls_says_whose_the_default_cache_is(name):
    [shown] = [cache for cache in tool("ls")["caches"] if cache["name"] == name]
    assert shown["command"].startswith("php-fpm") and shown["items"] == 1


def test_the_default_caches_label_outlasts_a_restart(serve):
    def labels():
        text = attempt("stat", f"pid:{fpm.master.pid}", "--prometheus")[1]
        return set(re.findall(r'cache="(.*?)"', text))

    fpm = serve()
    [before] = labels()
    assert re.fullmatch(r"anonymous:php-fpm[\d.]*:/.*", before)
    assert f'larder_items{{cache="{before}"}}' in attempt("stat", "--prometheus")[1]
    fpm.stop()
    fpm.log.unlink()
    fpm = serve()
    assert labels() == {before}


def test_two_caches_never_share_a_label():
    runs_the_rest = [*command(), "-r", "system(join(' ', array_map('escapeshellarg', "
                     "array_slice($argv, 1))));", "--"]
    text = output(*runs_the_rest, *runs_the_rest, TOOL, "stat", "--prometheus")
    labels = re.findall(r'^larder_items{cache="(anonymous:.*)"', text, re.M)
    assert len(labels) == len(set(labels)) and "anonymous:php#2" in labels


def test_commands_take_a_user(name):
    assert attempt("get", name, f"{USER.pw_uid}:greeting") == (0, "hello", "")
    for user in USER.pw_name, str(USER.pw_uid):
        assert attempt("get", name, "greeting", "--user", user) == (0, "hello", "")
        assert attempt("scan", name, "greet*", "--user", user) == (0, "greeting\n", "")
    assert attempt("scan", name, "--user", "54321") == (0, "", "")
    assert attempt("del", name, "--match", "*", "--user", "54321") == (1, "0\n", "")
    assert "no user 'no one'" in attempt("scan", name, "--user", "no one")[2]

    assert attempt("set", name, "count", "1", "--user", USER.pw_name) == (0, "", "")
    assert attempt("incr", name, "count", "--user", USER.pw_name) == (0, "2\n", "")
    assert attempt("del", name, "greeting", "--user", USER.pw_name) == (0, "", "")
    assert attempt("scan", name)[1] == f"{USER.pw_uid}:count\n"


ROWS = """[
    [
        "id" => -7,
        5 => [],
    ],
    [
        "id" => "a\\"\\x1b",
        5 => 0.1,
    ],
]"""
OBJECT = """Account [
    "name" => "Ada",
    "level" => Level:High,
    "more" => [
        0 => 2.0,
        1 => null,
        2 => true,
        3 => *REFERENCE*,
    ],
]"""


@pytest.mark.parametrize("value, shown", [
    ("null", "null"), ("true", "true"), ("false", "false"), ("1.5", "1.5"), ("-INF", "-INF"),
    ("""[['id' => -7, 5 => []], ['id' => "a\\"\\e", 5 => 0.1]]""", ROWS),
    ("new Account()", OBJECT)])
def test_get_shows_a_value_as_php_writes_it(scratch, value, shown):
    printed(f"""
        enum Level {{ case High; }}
        class Account {{
            public $name = 'Ada';
            protected $level = Level::High;
            private $more;
            function __construct() {{ $this->more = [2.0, null, true, $this]; }}
        }}
        apcu_store('k', {value});""", "larder.name=pages")
    assert attempt("get", "pages", "k") == (0, f"{shown}\n", "")


def test_get_gives_the_stored_bytes_on_request_or_if_they_are_damaged(scratch):
    printed("apcu_store('k', [true]);", "larder.name=pages")
    assert attempt("get", "pages", "k", "--raw")[1] == "\6\1\2"
    subprocess.run([TOOL, "shell", "pages"], input=b"APPEND k !", check=True)
    assert attempt("get", "pages", "k")[1] == "\6\1\2!"


@pytest.mark.parametrize("verb, operand", [
    ("get", "greeting"), ("del", "greeting"), ("scan", "greet*")])
def test_a_key_without_its_prefix_is_explained(name, verb, operand):
    _, shown, said = attempt(verb, name, operand)
    assert shown == "" and f"--user {USER.pw_name}" in said
    assert attempt(verb, name, "absent")[1:] == ("", "")


def test_a_pool_that_has_had_no_request_since_a_reload_is_idle(serve):
    fpm = serve(www=[*WWW, "pm=ondemand", "php_admin_value[larder.name]=pages"])
    assert fpm.call("apcu_store", "k", 1)
    fpm.reload()
    assert tool("ls", "pages")["caches"][0]["state"] == "idle"
    fpm.stop()
    assert tool("ls", "pages")["caches"][0]["state"] == "orphaned"


@as_root
@pytest.mark.parametrize("daemonizes", [False, True])
def test_the_name_stays_the_masters_when_ids_wrap(daemonizes):
    """In a PID namespace of its own. One worker gets a low id, and one the creator's, if free."""
    code = f"""
        require '{HERE}/helpers.php';
        $creator = getmypid();
        if ({int(daemonizes)} && pcntl_fork())
            exit;
        while (getmypid() !== $creator && file_exists("/proc/$creator"))
            usleep(1000);
        foreach ([100, $creator - 1] as $last) {{
            file_put_contents('/proc/sys/kernel/ns_last_pid', $last);
            spawn(function () {{ fclose(STDOUT); sleep(100); }});
        }}
        echo json_encode([getmypid(), json_decode(shell_exec('{TOOL} ls --json'))->caches]);
    """
    script = 'echo 5000 > /proc/sys/kernel/ns_last_pid; "$@" | cat'
    contained = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script, "-"]
    master, caches = json.loads(output(*contained, *command(), "-r", code))
    assert [cache["name"] for cache in caches] == [f"pid:{master}"]
