#!/usr/bin/env bash
# Installs Debian packages, as root. Usage: deps.sh PACKAGE...
# Debian starts a server on installing it, some on every address. The tests start their own, so
# the services that this run adds are stopped and disabled. Those that were there are left alone.
set -euo pipefail

installed() {
    dpkg-query --show --showformat '${db:Status-Status} ${binary:Package}\n' |
        awk '$1 != "not-installed" && $1 != "config-files" { print $2 }' | sort
}

disable_added() {
    local added files unit
    mapfile -t added < <(installed | comm -13 <(echo "$before") -)
    ((${#added[@]})) || return 0
    files=$(dpkg-query --listfiles "${added[@]}")
    [[ $files == */lib/systemd/system/* ]] || return 0
    for unit in $(systemctl list-unit-files --state=enabled --no-legend | cut -d ' ' -f 1); do
        [[ $files$'\n' == *"/lib/systemd/system/$unit"$'\n'* ]] || continue
        systemctl disable --quiet "$unit"
        if [[ -d /run/systemd/system ]]; then systemctl stop "$unit"; fi
    done
}

before=$(installed)
trap disable_added EXIT
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -qq -y --no-install-recommends --no-upgrade "$@"
