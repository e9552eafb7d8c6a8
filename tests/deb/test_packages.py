"""Each test unpacks the packages that it names, and no others, into an empty root."""

import os
import re
import shutil
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

pytestmark = pytest.mark.usefixtures("scratch")


def archive(package):
    [path] = (BUILD / "deb").glob(f"{package}_*.deb")
    return path


def root():
    return Path("root").resolve()


def unpack(*packages):
    for package in packages:
        run("dpkg-deb", "--extract", archive(package), root())


def field(package, name):
    return run("dpkg-deb", "--field", archive(package), name).strip()


def larder(*words):
    return run(root() / "usr/bin/larder", *words).strip()


def python(code):
    return run("/usr/bin/python3", "-c", f"import larder; {code}",
               PYTHONPATH=root() / "usr/lib/python3/dist-packages").strip()


def php(code):
    [ini] = root().glob("etc/php/*/mods-available/apcu.ini")
    extensions = run("php-config", "--extension-dir").strip()
    return run("php", "-c", ini, "-d", f"extension_dir={root()}{extensions}", "-d",
               "apc.enable_cli=1", "-d", "larder.name=pages", "-r", code, PHP_INI_SCAN_DIR="")


def ruby(code, *command):
    def rooted(expression):
        folders = run("/usr/bin/ruby", "-e", f"puts {expression}", RUBYLIB="").split()
        return ":".join(f"{root()}{folder}:{folder}" for folder in folders)

    return run(*command, "/usr/bin/ruby", "-e", code, RUBYLIB=rooted("$:"),
               GEM_PATH=rooted("Gem.default_path")).strip()


def lua(expression):
    """Evaluate it as nginx starts, with nginx's own search paths moved into the root."""
    Path("nginx.conf").write_text(f"""
        load_module /usr/lib/nginx/modules/ndk_http_module.so;
        load_module /usr/lib/nginx/modules/ngx_http_lua_module.so;
        events {{}}
        http {{
            access_log off;
            init_by_lua_block {{
                package.path = (";" .. package.path):gsub(";/", ";{root()}/")
                package.cpath = (";" .. package.cpath):gsub(";/", ";{root()}/")
                local pages = require("resty.larder").shared("pages")
                io.write(({expression}))
                os.exit(0)
            }}
        }}""")
    return run("/usr/sbin/nginx", "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr")


def test_a_c_program_builds_with_pkg_config_and_runs_with_the_librarys_package_alone():
    unpack("liblarder0", "liblarder-dev")
    libdir = root() / "usr/lib" / run("dpkg-architecture", "-qDEB_HOST_MULTIARCH").strip()
    flags = run("pkg-config", "--cflags", "--libs", "larder", PKG_CONFIG_SYSROOT_DIR=root(),
                PKG_CONFIG_LIBDIR=libdir / "pkgconfig")
    run(*os.environ.get("CC", "cc").split(), "-o", "client", ROOT / "tests/deb/client.c",
        *flags.split())
    shutil.rmtree(root())
    unpack("liblarder0")
    assert f"=> {libdir}/liblarder.so.0" in run("ldd", "client", LD_LIBRARY_PATH=libdir)
    assert run("./client", LD_LIBRARY_PATH=libdir).strip() == "from C"


def test_the_tool_works_and_has_its_manual():
    unpack("larder")
    larder("create", "pages", "--size", "4M")
    larder("set", "pages", "k", "hello")
    assert larder("get", "pages", "k") == "hello"
    assert (root() / "usr/share/man/man1/larder.1.gz").stat().st_size


def test_the_python_package_works():
    unpack("python3-larder")
    assert python("print(larder.__file__)").startswith(f"{root()}/")
    assert python('print(larder.Cache("pages").fetch("k", lambda: [1]))') == "[1]"


def test_the_php_package_works_by_its_own_ini_file():
    unpack("php-larder")
    php('apcu_store("k", [1]);')
    assert php('echo json_encode(apcu_fetch("k"));') == "[1]"


def test_the_php_package_takes_the_place_of_apcu():
    assert "php-apcu (= 5.1." in field("php-larder", "Provides")
    assert re.fullmatch(r"php\d.*-apcu", field("php-larder", "Conflicts"))
    assert f"phpapi-{run('php-config', '--phpapi').strip()}" in field("php-larder", "Depends")
    assert "enmod" in run("dpkg-deb", "--info", archive("php-larder"), "postinst")


def test_the_php_package_needs_a_php_as_new_as_its_headers():
    release = run("php-config", "--version").strip()
    series = release.rpartition(".")[0]
    [least] = re.findall(rf"php{series}-common \(>= (\S+)\)", field("php-larder", "Depends"))
    run("dpkg", "--compare-versions", least, "ge", release)
    run("dpkg", "--compare-versions", least, "le",
        run("dpkg-query", "--show", "-f", "${Version}", f"php{series}-common"))


def test_the_ruby_package_works_and_bundler_finds_it():
    unpack("ruby-larder")
    use = """require "active_support"; require "active_support/cache"
        print ActiveSupport::Cache.lookup_store(:larder_store, "pages").increment("k")
        print $LOADED_FEATURES.grep(/larder.native/).first"""
    assert ruby(use).startswith(f"1{root()}/usr/lib/")
    Path("Gemfile").write_text('gem "activesupport"\ngem "larder"\n')
    assert ruby(use, "bundle", "exec").startswith(f"2{root()}/usr/lib/")


def test_the_ruby_package_needs_the_ruby_that_built_it():
    bounds = re.findall(r"libruby \((\S+) (\S+)\)", field("ruby-larder", "Depends"))
    installed = run("dpkg-query", "--show", "-f", "${Version}", "libruby")
    assert sorted(relation for relation, _ in bounds) == ["<<", ">="]
    for relation, bound in bounds:
        run("dpkg", "--compare-versions", installed, relation, bound)


def test_the_lua_package_is_where_nginx_looks():
    unpack("lua-resty-larder")
    assert [lua('pages:incr("k", 1, 0)') for _ in range(2)] == ["1", "2"]


def test_the_tool_and_the_bindings_share_one_cache():
    unpack("larder", "python3-larder", "php-larder", "ruby-larder", "lua-resty-larder")
    python('larder.Cache("pages").set("visits", 1)')
    assert php('echo apcu_inc("visits");') == "2"
    assert larder("incr", "pages", "visits") == "3"
    assert ruby('require "larder"; print Larder::Cache.new("pages").incr("visits")') == "4"
    assert lua('pages:incr("visits", 1)') == "5"
    assert python('print(larder.Cache("pages").get("visits") + 1)') == "6"
