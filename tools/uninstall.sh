#!/bin/sh
# Removes what `make install-PART` installs. Usage: uninstall.sh PART...
#
# The install rules are the only list of files. Each is run into a scratch folder, with empty files
# in place of what it would build, and whatever appears there is removed from the real place.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Keeps the variables of make's command line, such as PREFIX, and drops its options.
case ${MAKEFLAGS-} in
*'-- '*) MAKEFLAGS="-- ${MAKEFLAGS#*-- }" ;;
*) MAKEFLAGS= ;;
esac

# A staged path is this and then the real one, whether that is absolute or relative.
mark=$scratch/staged/@

scratch_make() {
    LC_ALL=C make V=1 BUILD="$scratch/build" DESTDIR="$mark" "$@"
}

stage() {
    rm -rf "$scratch/staged"
    mkdir "$scratch/staged"
    scratch_make --dry-run --touch "$1" | sed -n "s|^touch \\($scratch/\\)|\\1|p" >"$scratch/products"
    sed 's|/[^/]*$||' "$scratch/products" | xargs -r mkdir -p
    xargs -r touch <"$scratch/products"
    scratch_make "$1" >/dev/null
}

staged() {
    find "$scratch/staged" -mindepth 1 -depth "$@" | cut -c "$((${#mark} + 1))-"
}

# Also removes what an upgrade left under an older version's name, and Python's bytecode.
remove_file() {
    folder=${1%/*} name=${1##*/}
    case $name in
    *"$VERSION"*) set -- "$folder/${name%%"$VERSION"*}"[0-9]*.[0-9]*.[0-9]*"${name#*"$VERSION"}" ;;
    *.py) set -- "$1" "$folder/__pycache__/${name%.py}".*.pyc ;;
    esac
    for file; do
        [ -e "$file" ] || [ -L "$file" ] || continue
        # php-larder has its file where install-php puts it.
        ! dpkg-query --search "$file" >/dev/null 2>&1 || continue
        rm -f "$file"
        echo "$file"
    done
}

# Leaves a folder that is not larder's own, such as bin, and one that holds someone else's file.
remove_folder() {
    case ${1#"$PREFIX"} in
    *larder*) rmdir "${DESTDIR-}$1/__pycache__" "${DESTDIR-}$1" 2>/dev/null || true ;;
    esac
}

for part; do
    stage "install-$part" 2>"$scratch/errors" || { cat "$scratch/errors" >&2 && exit 1; }
    # A binding's rule asks its interpreter where to install, and here had no answer.
    if missing=$(grep -m1 -E 'not found|No such file' "$scratch/errors"); then
        echo "Skipped $part, whose place is unknown ($missing)"
        continue
    fi
    staged ! -type d | while read -r path; do remove_file "${DESTDIR-}$path"; done >"$scratch/removed"
    staged -type d | while read -r path; do remove_folder "$path"; done
    [ ! -s "$scratch/removed" ] || echo "Removed $part: $(wc -l <"$scratch/removed") files"
done
