#!/usr/bin/env bash
# Installs Debian packages, as root. Usage: deps.sh [--verbose] PACKAGE...
# Debian starts a server on installing it, some on every address. The tests start their own, so no
# service starts, and those that this run adds are disabled. Those that were there are left alone.
set -euo pipefail

policy=${DPKG_ROOT-}/usr/sbin/policy-rc.d
site_policy=$policy.before-larder

# Lists the packages whose state matches a pattern.
packages() {
    dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
        awk -v state="$1" '$1 ~ state { print $2 }' | sort -u
}

# Those whose files are there, even if their install has not finished.
present() {
    packages '^(installed|unpacked|half-|triggers-)'
}

# A package's script asks this file whether it may start a service. Only those that we run are
# refused, so other installs go on as usual, even if we are killed and leave the file behind.
forbid_starts() {
    if [[ -e $policy ]] && ! grep -q LARDER_DEPS "$policy"; then
        mv "$policy" "$site_policy"
    fi
    cat >"$policy" <<END
#!/bin/sh
[ -z "\$LARDER_DEPS" ] || exit 101
[ ! -x "$site_policy" ] || exec "$site_policy" "\$@"
END
    chmod 755 "$policy"
    export LARDER_DEPS=1
}

allow_starts() {
    if [[ -e $site_policy ]]; then mv "$site_policy" "$policy"; else rm "$policy"; fi
}

disable_services_of() {
    local files unit
    (($#)) && command -v systemctl >/dev/null || return 0
    files=$(dpkg-query --listfiles "$@")
    for unit in $(systemctl list-unit-files --state=enabled --no-legend | cut -d ' ' -f 1); do
        [[ $files$'\n' == *"/lib/systemd/system/$unit"$'\n'* ]] || continue
        systemctl disable --quiet "$unit"
    done
}

finish() {
    local status=$? added
    allow_starts
    mapfile -t added < <(present | comm -13 <(echo "$before") -)
    disable_services_of "${added[@]}"
    if ((status)); then cat "$log" >&2; else echo "Installed ${#added[@]} packages."; fi
    rm "$log"
}

verbose=
if [[ ${1-} == --verbose ]]; then verbose=yes && shift; fi

mapfile -t missing < <(printf '%s\n' "$@" | sort -u | comm -23 - <(packages '^installed$'))
((${#missing[@]})) || exit 0
echo "Installing ${#missing[@]} Debian packages and what they depend on ..."

before=$(present)
log=$(mktemp)
if [[ $verbose ]]; then exec 3>&1; else exec 3>"$log"; fi
forbid_starts
trap finish EXIT
export DEBIAN_FRONTEND=noninteractive
apt-get update >&3 2>&3
apt-get install --yes --no-install-recommends --no-upgrade "${missing[@]}" >&3 2>&3
