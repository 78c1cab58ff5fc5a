# shellcheck shell=bash
# How much of a server's time a profile explains, and what taking it costs. bench/results/servers.md
# gives the methods.

PERF_PERIOD_NS=1000000 # sect's default rate.

# serve PREFIX SERVER REQUESTS LAUNCHER...
serve() {
    # shellcheck disable=SC2016 # The inner shell expands it.
    take "$1" sh -c 'cd "$1" && rm -rf rec perf.data && exec "$0" "$@"' \
        "$SOURCE/tests/hosts/under_load.sh" "${@:2}"
}

read_report() {
    sect report "$1/rec" --json -n 0 | jq -r '
        "lacking \([.rows[] | select(.name | startswith("(not sampled")).self] | add // 0)",
        "inferred \(.notes // [] | map(capture("^(?<n>[0-9]+)% of the sampled").n) | first // 0)"'
}

read_perf() {
    perf script --force -i "$1/perf.data" -F period | awk '{ ns += $1 } END { print "seen", ns / 1e9 }'
}

# compare SERVER REQUESTS PROGRAM
compare() {
    local name=$1 perf=(perf record --quiet --no-buildid-cache --no-bpf-event -e task-clock:u
        -c "$PERF_PERIOD_NS" --)
    command -v "$3" >/dev/null || absent "$name" "$3 is not installed"
    offer "${name}_perf" "${perf[@]}" true
    mkdir -p "$name"
    chmod go+x .. . # Under root, the server runs as another user.
    for _ in $(rounds); do
        serve "${name}_bare" "$name" "$2" env
        serve "${name}_sect" "$name" "$2" sect record -o rec --
        take "${name}_sect" read_report "$name"
        serve "${name}_perf" "$name" "$2" "${perf[@]}"
        take "${name}_perf" read_perf "$name"
    done
    show 'not sampled by sect' % "100 * ${name}_sect_lacking / ${name}_sect_cpu" '<=' 5
    show 'of its sampled time, inferred from short bursts' % "${name}_sect_inferred"
    show 'not sampled by perf' % "100 * (1 - ${name}_perf_seen / ${name}_perf_cpu)"
    show "the server's CPU time, sect / no profiler" x "${name}_sect_cpu / ${name}_bare_cpu"
    show "the server's CPU time, perf / no profiler" x "${name}_perf_cpu / ${name}_bare_cpu"
}

row_postgres() {
    title 'PostgreSQL under pgbench -c 8'
    local clients=(/usr/lib/postgresql/*/bin/pgbench)
    compare postgres 8000 "${clients[0]}"
}

row_redis() {
    title 'Redis with --appendfsync always, under redis-benchmark'
    compare redis 50000 redis-check-rdb
}

row_nginx() {
    title 'nginx, serving a file of 4 kB to curl'
    compare nginx 50000 /usr/sbin/nginx
}
