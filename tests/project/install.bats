#!/usr/bin/env bats
# What `make install` leaves, used from outside the checkout, and the README's examples on it.

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix ROOT=$BATS_TEST_DIRNAME/../..
    make -C "$ROOT" --silent install DESTDIR="$BATS_FILE_TMPDIR/staged" PREFIX="$PREFIX"
    [ ! -e "$PREFIX" ]
    mv "$BATS_FILE_TMPDIR/staged$PREFIX" "$PREFIX"
}

setup() {
    export PATH=$PREFIX/bin:$PATH LD_LIBRARY_PATH=$PREFIX/lib PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    export LARDER_DIR=$BATS_TEST_TMPDIR
    cd "$BATS_TEST_TMPDIR" || return
    pkg-config --cflags --libs larder >flags
}

# Prints the README's blocks in one language.
fenced() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$ROOT/README.md"
}

@test "the README's program and commands run as they are shown" {
    fenced c >hello.c
    fenced console >shown
    grep -q larder_open hello.c
    sed -n 's/^\$ //p' shown | bash -eu >printed
    grep -v '^\$ ' shown | diff - printed
}

@test "the README's Python runs" {
    fenced python >example.py
    grep -q larder.Cache example.py
    PYTHONPATH=$BUILD/python /usr/bin/python3 -B example.py
}

@test "the static library links with pkg-config alone" {
    fenced c >hello.c
    pkg-config --static --cflags --libs larder | sed 's/-llarder/-l:liblarder.a/' >flags
    cc -o hello hello.c @flags
    LD_LIBRARY_PATH='' ./hello
}

@test "the header is strict C11 and C++" {
    echo '#include <larder.h>
          int main(void) { return !larder_version(); }' >version.c
    cc -std=c11 -pedantic -Wall -Wextra -Werror version.c @flags
    ./a.out
    c++ -std=c++11 -pedantic -Wall -Wextra -Werror -x c++ version.c @flags
    ./a.out
}

@test "both libraries export every call of the header, and nothing else" {
    echo '#include <larder.h>' | cc -E -I"$PREFIX/include" - | grep -v typedef |
        grep -oE '\blarder_\w+\(' | tr -d '(' | sort -u >declared
    nm -Dj --defined-only "$PREFIX/lib/liblarder.so" | sed '/^LARDER_/d; s/@.*//' | sort | diff declared -
    nm -gj --defined-only "$PREFIX/lib/liblarder.a" | grep -vE '^$|:$' | sort | diff declared -
}

@test "the library cannot print, exit, handle a signal or start a thread" {
    nm -Dj --undefined-only "$PREFIX/lib/liblarder.so" >imports
    grep -q ^mmap imports
    run grep -E '^(_*v?[fd]?printf(_chk)?|f?puts|fwrite|perror|syslog|v?(err|warn)x?|_?exit|abort|__assert_fail|signal|sigaction|pthread_create|clone|fork)(@|$)' imports
    [ "$output" = "" ]
}

@test "no operation on a string allocates from the heap" {
    cc -o no_heap "$BATS_TEST_DIRNAME/no_heap.c" @flags
    ./no_heap
}

@test "every link in the docs leads to a file" {
    cd "$ROOT"
    grep -roE --include='*.md' '\]\([^)#:]+' README.md docs src tools tests >"$BATS_TEST_TMPDIR/links"
    while IFS=: read -r page link; do
        ls -d "$(dirname "$page")/${link:2}"
    done <"$BATS_TEST_TMPDIR/links"
}
