#!/bin/sh
# Redis, which forks to save its data while it serves a fixed load on loopback.
set -e
ask() {
    redis-cli -s socket "$@"
}

# One program is both, by its name. Debian's package of the other name would start a service.
ln -s "$(command -v redis-check-rdb)" redis-server
./redis-server --bind 127.0.0.1 --port 0 --unixsocket socket --save '' --logfile log \
    --enable-debug-command local &
server=$!
trap 'kill $server' EXIT
until ask ping >/dev/null 2>&1; do
    kill -0 $server
    sleep 0.05
done

# The load goes to a port only once this server has said that it holds it.
port=$((20000 + $$ % 10000))
until [ "$(ask config set port $port)" = OK ]; do
    kill -0 $server
    port=$((port + 1))
    [ $port -lt 32000 ]
done

ask debug populate 50000
redis-benchmark -h 127.0.0.1 -p $port -c 8 -P 8 -n 100000 incr counter >/dev/null &
load=$!
for _ in 1 2 3; do
    ask bgsave
    while ask info persistence | grep -q rdb_bgsave_in_progress:1; do
        sleep 0.05
    done
    ask info persistence | grep rdb_last_bgsave_status
done
wait $load
ask get counter
ask debug digest
ask shutdown nosave
trap - EXIT
wait $server
redis-check-rdb dump.rdb | grep -o 'RDB looks OK'
