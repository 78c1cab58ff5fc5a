# shellcheck shell=bash disable=SC2016 # What is in single quotes is for jq, or an inner shell.
# Whether a fitted load can stand in for a server. bench/results/clones.md gives the methods.

CLONE_METRICS=(cpu system read_bytes write_bytes switches)
mapfile -t CPUS < <(awk -F '[\t,]' '/^Cpus_allowed_list/ { for (i = 2; i <= NF; i++) {
    n = split($i, ends, "-"); for (cpu = ends[1]; cpu <= ends[n]; cpu++) print cpu } }' /proc/self/status)
ON_SERVERS_CPU=(taskset -c "${CPUS[-1]}")

# serve SERVER LAUNCHER...: its clients keep to another CPU.
serve() {
    quietly taskset -c "${CPUS[0]}" sh -c 'cd "$1" && exec "$0" "$@"' \
        "$SOURCE/tests/hosts/under_load.sh" "$1" varying "${ON_SERVERS_CPU[@]}" "${@:2}" >/dev/null
}

# judge SERIES RECORDING PROGRAM...: records the program, and compares.
judge() {
    is_present "$1" || return 0
    rm -rf replay.sect
    quietly "${ON_SERVERS_CPU[@]}" sect record -q -o replay.sect -- "${@:3}" >/dev/null
    quietly sect-synth compare "$2" replay.sect --json >compared.json
    take "$1" jq -r '.metrics | to_entries[] |
        "r_\(.key) \(.value.pearson // 0)", "error_\(.key) \(.value.mean_error // 1)"' compared.json
}

# beside SERIES PROGRAM...
beside() {
    is_present "$1" || return 0
    quietly "${ON_SERVERS_CPU[@]}" "$PROGRAMS/neighbour" rate "${@:2}" >/dev/null
    put_all "$1" rate
}

# The flags that make stress-ng use the model's mean CPU, for as many whole seconds.
stress_ng_flags() {
    jq -r '.slices | (map(.seconds) | add) as $length | "--timeout=\($length | round)",
        "--cpu-load=\(100 * (map(.seconds * .targets.cpu) | add) / $length | round)"' "$1"
}

take_round() {
    local name=$1 clone=(sect-synth run "$1.json" --hold -q) flags
    rm -rf "$name/rec"
    serve "$name" sect record -q -o rec --
    quietly "${ON_SERVERS_CPU[@]}" sect-synth fit "$name/rec" -o "$name.json" --no-cases >/dev/null
    mapfile -t flags < <(stress_ng_flags "$name.json")
    judge "${name}_clone" "$name/rec" "${clone[@]}"
    judge "${name}_stress_ng" "$name/rec" stress-ng --quiet --cpu 1 "${flags[@]}"
    beside "${name}_alone" sleep 3
    serve "$name" ./neighbour rate
    put_all "${name}_real" "$name/rate"
    beside "${name}_clone" "${clone[@]}"
    beside "${name}_stress_ng" stress-ng --quiet --cpu 1 "${flags[@]}"
}

# show_losses SERVER FIGURE WORDS
show_losses() {
    local real=$1_real_$2 alone=$1_alone_$2 cloned=$1_clone_$2 stress_ng=$1_stress_ng_$2
    show "a neighbour's loss of $3 beside the server" % "100 * (1 - $real / $alone)"
    show 'beside the clone' % "100 * (1 - $cloned / $alone)"
    show 'beside stress-ng' % "100 * (1 - $stress_ng / $alone)"
    show "the clone's distance from the server, in points" '' \
        "100 * sqrt(($cloned - $real) ^ 2) / $alone" '<=' 5
    show 'the same, for stress-ng' '' "100 * sqrt(($stress_ng - $real) ^ 2) / $alone"
}

# clone_row SERVER PROGRAM
clone_row() {
    local name=$1 metric
    command -v "$2" >/dev/null || absent "$name" "$2 is not installed"
    [ ${#CPUS[@]} -gt 1 ] || absent "$name" 'the clients need a second CPU'
    offer "${name}_stress_ng" stress-ng --version
    mkdir -p "$name"
    cp "$PROGRAMS"/{neighbour,paced_requests} "$name"
    chmod go+x .. . # Under root, the server runs as another user.
    for _ in $(rounds 3); do
        ! is_present "$name" || take_round "$name"
    done
    for metric in "${CLONE_METRICS[@]}"; do
        show "over time: $metric" r "${name}_clone_r_$metric" '>=' 0.95
        show "mean error: $metric" % "100 * ${name}_clone_error_$metric" '<=' 10
        show 'the same, for stress-ng' % "100 * ${name}_stress_ng_error_$metric"
    done
    show_losses "$name" rate speed
    show_losses "$name" share 'CPU time'
}

row_redis() {
    title 'Redis with --appendfsync always, at 3,000 to 30,000 requests a second'
    clone_row redis redis-check-rdb
}

row_postgres() {
    title 'PostgreSQL under pgbench, at 120 to 1,200 transactions a second'
    local clients=(/usr/lib/postgresql/*/bin/pgbench)
    clone_row postgres "${clients[0]}"
}
