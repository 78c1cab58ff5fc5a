#!/bin/bash
# under_load.sh postgres|redis|nginx REQUESTS LAUNCHER...: starts that server through the launcher,
# has eight clients make that many requests, checks the answers, and stops the server.
#
# With 'varying' for REQUESTS, they come at a rate that changes each second, for eight seconds. Redis
# then needs ./paced_requests, from bench/programs.
#
# It all happens in the current directory, on a Unix socket, as a user other than root. The launcher
# finds 'sect' on PATH. Prints the seconds that the load took, and the server's CPU seconds.
set -euo pipefail
export LC_ALL=C
if [ "$(id -u)" = 0 ]; then
    # That user may not reach the source or the build.
    mkdir -p bin lib
    cp "$0" "$BUILD/bin/sect" bin
    cp "$BUILD/lib/libsect.so" lib
    chown -R 65534:65534 .
    exec setpriv --reuid=65534 --regid=65534 --clear-groups \
        env HOME="$PWD" PATH="$PWD/bin:$PATH" "bin/${0##*/}" "$@"
fi
server=$1 requests=$2 launcher=("${@:3}")
CLIENTS=8
PACES=(2 6 10 4 1 8 10 3) # Tenths of the highest rate.

postgres_prepare() {
    PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1):$PATH
    unset "${!PG@}"
    export PGHOST=$PWD PGDATABASE=postgres PGUSER=tester
    command=(postgres -D data -k "$PWD" -c listen_addresses=)
    [ -d data ] || initdb --no-sync --auth=trust --username=tester data
}
postgres_is_ready() { pg_isready; }
postgres_fill() { pgbench --initialize --quiet; }
postgres_load() { pgbench -c $CLIENTS -t $((requests / CLIENTS)); }
postgres_vary() {
    for pace in "${PACES[@]}"; do pgbench -n -c 4 -M prepared -T 1 -R $((pace * 120)); done
}
postgres_count() { psql -XAtc 'select count(*) from pgbench_history'; }
postgres_stop() { pg_ctl -D data stop; }

redis_prepare() {
    # One program is both, by its name. Debian's package of the other name would start a service.
    ln -sf "$(command -v redis-check-rdb)" redis-server
    rm -rf appendonlydir
    command=(./redis-server --port 0 --unixsocket socket --save '' --appendonly yes
        --appendfsync always)
}
redis_is_ready() { [ "$(redis-cli -s socket ping)" = PONG ]; }
redis_fill() { redis-cli -s socket set counter 0; }
redis_load() { redis-benchmark -s socket -q -c $CLIENTS -n "$requests" incr counter; }
redis_vary() { ./paced_requests socket 3000 "${PACES[@]}"; }
redis_count() { redis-cli -s socket get counter; }
redis_stop() { redis-cli -s socket shutdown; }

nginx_prepare() {
    PATH=$PATH:/usr/sbin
    cat >nginx.conf <<END
daemon off;
pid nginx.pid;
worker_processes 2;
events {}
http {
    $(printf '%s_temp_path temporary; ' client_body proxy fastcgi uwsgi scgi)
    access_log access.log;
    server { listen unix:socket; root .; }
}
END
    command=(nginx -p "$PWD" -e stderr -c nginx.conf)
}
fetch() { curl --disable --silent --show-error --noproxy '*' --unix-socket socket "$@"; }
nginx_is_ready() { fetch http://localhost/; }
nginx_fill() { seq 1000 >page; }
nginx_load() {
    fetch --parallel --parallel-max $CLIENTS "http://localhost/page?[1-$requests]" | wc -c >received
}
nginx_count() { echo $(($(cat received) / $(stat -c %s page))); }
nginx_stop() { kill -QUIT "$(cat nginx.pid)"; }

finish() {
    "${server}_stop" >>client.log 2>&1 || true
    tail server.log client.log >&3
}

"${server}_prepare" >client.log
# shellcheck disable=SC2016 # The inner shell expands it.
"${launcher[@]}" bash -c '"$@" && times >cpu' bash "${command[@]}" >server.log 2>&1 &
exec 3>&2
trap finish EXIT
{
    until "${server}_is_ready"; do
        kill -0 $!
        sleep 0.1
    done
    "${server}_fill"
    start=$EPOCHREALTIME
    if [ "$requests" = varying ]; then "${server}_vary"; else "${server}_load"; fi
    end=$EPOCHREALTIME
    answered=$("${server}_count")
    "${server}_stop"
    wait $!
    [[ $requests = varying || $answered = "$requests" ]] ||
        { echo "$answered answers to $requests requests" && exit 1; }
} >>client.log 2>&1
trap - EXIT
awk -F '[ms ]' -v start="$start" -v end="$end" \
    'NR == 2 { print "wall", end - start; print "cpu", 60 * ($1 + $4) + $2 + $5 }' cpu
