#!/usr/bin/env bash
# Unpacks Debian's arm64 packages into a folder: sysroot.sh FOLDER PACKAGE...
# apt works from lists of its own, so this needs no root and adds no architecture to the machine.
set -euo pipefail

root=$(realpath -m "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache "$root"
touch status

apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State::Lists=$work/lists"
    -o "Dir::State::Status=$work/status" -o "Dir::Cache=$work/cache")
"${apt[@]}" update
"${apt[@]}" download "$@"
for package in *.deb; do
    dpkg-deb --extract "$package" "$root"
done
