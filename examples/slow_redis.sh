#!/bin/bash
# slow_redis.sh [LAUNCHER...]: starts a Redis that is slow for a reason, on the socket redis.sock,
# and clients that keep it busy. docs/servers.md finds the reason. All of it ends with
# 'slow_redis.sh --stop', or else after two minutes.
set -eu

if [ "${1-}" = --serve ]; then
    # The loop is a log shipper that takes 20 KiB a second.
    timeout 120 "${@:2}" ./redis-server --port 0 --unixsocket redis.sock --save '' --loglevel verbose |
        while read -rN 4096; do sleep 0.2; done
    exit
elif [ "${1-}" = --stop ]; then
    redis-cli -s redis.sock shutdown
    exec flock redis.err true
fi

# Redis's tools are the server under other names, and installing them starts no service.
server=$(command -v redis-check-rdb) || { echo "${0##*/}: install redis-tools" >&2 && exit 1; }
ln -sf "$server" redis-server
: >redis.err
# shellcheck disable=SC2094 # The file is only locked, and not read.
setsid -f flock redis.err "$0" --serve "$@" >/dev/null 2>>redis.err
for ((tries = 0; ; tries++)); do
    redis-cli -s redis.sock ping >/dev/null 2>&1 && break
    ((tries < 300)) || { cat redis.err >&2 && exit 1; }
    sleep 0.1
done

# Each request has a connection of its own, as from many a web application. The first ones fill the
# pipe, and take two seconds or more.
clients=(redis-benchmark -s redis.sock -k 0 -c 2)
"${clients[@]}" -n 350 ping >/dev/null 2>&1
setsid -f timeout 120 "${clients[@]}" -l ping >/dev/null 2>&1
