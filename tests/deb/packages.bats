#!/usr/bin/env bats
# Each test unpacks the packages that it names, and no others, into an empty root.

setup() {
    root=$BATS_TEST_TMPDIR/root
    export LARDER_DIR=$BATS_TEST_TMPDIR
    cd "$BATS_TEST_TMPDIR" || return
}

unpack() {
    for package; do
        dpkg-deb --extract "$DEB/$package"_*.deb "$root"
    done
}

field() {
    dpkg-deb --field "$DEB/$1"_*.deb "$2"
}

larder() {
    "$root/usr/bin/larder" "$@"
}

run_python() {
    PYTHONPATH=$root/usr/lib/python3/dist-packages /usr/bin/python3 -c "import larder; $1"
}

run_php() {
    PHP_INI_SCAN_DIR='' php -c "$root"/etc/php/*/mods-available/apcu.ini \
        -d extension_dir="$root$(php-config --extension-dir)" \
        -d apc.enable_cli=1 -d larder.name=pages -r "$1"
}

@test "a C program builds with pkg-config, and runs with the library's package alone" {
    unpack liblarder0 liblarder-dev
    libdir=$root/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
    PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$libdir/pkgconfig \
        pkg-config --cflags --libs larder >flags
    $CC -o client "$BATS_TEST_DIRNAME/client.c" @flags
    rm -r "$root"
    unpack liblarder0
    [[ $(LD_LIBRARY_PATH=$libdir ldd client) == *"=> $libdir/liblarder.so.0"* ]]
    [ "$(LD_LIBRARY_PATH=$libdir ./client)" = "from C" ]
}

@test "the tool works, and has its manual" {
    unpack larder
    larder create pages --size 4M
    larder set pages k hello
    [ "$(larder get pages k)" = hello ]
    [ -s "$root/usr/share/man/man1/larder.1.gz" ]
}

@test "the Python package works" {
    unpack python3-larder
    [[ $(run_python 'print(larder.__file__)') == "$root"/* ]]
    [ "$(run_python 'print(larder.Cache("pages").fetch("k", lambda: [1]))')" = "[1]" ]
}

@test "the PHP package works, by its own ini file" {
    unpack php-larder
    run_php 'apcu_store("k", [1]);'
    [ "$(run_php 'echo json_encode(apcu_fetch("k"));')" = "[1]" ]
}

@test "the PHP package takes APCu's place" {
    [[ $(field php-larder Provides) == *"php-apcu (= 5.1."* ]]
    [[ $(field php-larder Conflicts) == php[0-9]*-apcu ]]
    [[ $(field php-larder Depends) == *"phpapi-$(php-config --phpapi)"* ]]
    dpkg-deb --info "$DEB"/php-larder_*.deb postinst | grep -q enmod
}

@test "the tool, Python and PHP share one cache" {
    unpack larder python3-larder php-larder
    run_python 'larder.Cache("pages").set("visits", 1)'
    [ "$(run_php 'echo apcu_inc("visits");')" = 2 ]
    [ "$(larder incr pages visits)" = 3 ]
    [ "$(run_python 'print(larder.Cache("pages").get("visits") + 1)')" = 4 ]
}
