#!/usr/bin/env bats
# tools/deps.sh on a host that runs nginx, and once had memcached.

# An install adds redis and memcached, each enabled, and a template unit that is not.
apt-get() {
    [[ $1 == install ]] || return 0
    printf 'installed %s\n' nginx memcached redis >packages
    return "${APT_STATUS-0}"
}

dpkg-query() {
    if [[ $1 == --show ]]; then
        cat packages
    else
        printf '/lib/systemd/system/%s.service\n' "${@:2}" "${2}@"
    fi
}

systemctl() {
    case $1 in
    list-unit-files) printf '%s.service enabled enabled\n' memcached nginx redis ssh ;;
    disable) echo "${@: -1}" >>disabled ;;
    esac
}

setup() {
    export -f apt-get dpkg-query systemctl
    deps=$BATS_TEST_DIRNAME/../../tools/deps.sh
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' 'installed nginx' 'config-files memcached' >packages
}

@test "the services that it adds are disabled, and no other" {
    "$deps" nginx memcached redis
    [[ $(xargs <disabled) == 'memcached.service redis.service' ]]
}

@test "so they are when the install fails halfway" {
    APT_STATUS=100 run "$deps" nginx memcached redis
    [[ $status == 100 ]]
    [[ $(xargs <disabled) == 'memcached.service redis.service' ]]
}

@test "a second run leaves alone what has been enabled since" {
    apt-get install
    "$deps" nginx memcached redis
    [[ ! -e disabled ]]
}
