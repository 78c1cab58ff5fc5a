# shellcheck shell=bash
# shellcheck disable=SC2016 # Inner shells expand what is in single quotes.
# What sampling from outside gives and costs. bench/results/attach.md gives the methods.

RATE=4000

# A launcher whose program starts once sect has attached to its process. It leaves the seconds that
# took in 'started'. $AROUND goes before sect, and $FLAGS after.
ATTACHED=(bash -c 'rm -rf rec gate; mkfifo gate; (read -r _ <gate; exec "$@") & pid=$!
    start=$EPOCHREALTIME
    ${AROUND:-} sect record -p $pid -o rec ${FLAGS:-} 2>&1 | {
        read -r _; echo "$EPOCHREALTIME $start" >started; echo >gate; cat >&2; }
    wait $pid' bash)

whole_stacks() {
    sect report "$1" --json | jq -r '"whole \(.whole_stacks)", "lost \(.lost / .samples)"'
}

find_peers() {
    offer sect sect record -q -o trial -e page-faults true
    offer interrupt env INTERRUPT_FREQUENCY=$RATE LD_PRELOAD="$PROGRAMS/libinterrupt.so" true
    offer dwarf perf record --quiet --no-buildid-cache -e task-clock:u --call-graph dwarf true
}

row_sample() {
    once find_peers
    title 'Attaching to a thread with a 32-frame stack'
    for _ in $(rounds); do
        take interrupt_gap env INTERRUPT_FREQUENCY=$RATE LD_PRELOAD="$PROGRAMS/libinterrupt.so" \
            "$PROGRAMS/gaps" 0.3 $RATE
        FLAGS="-F $RATE" take sect_gap "${ATTACHED[@]}" "$PROGRAMS/gaps" 0.3 $RATE
        take sect awk '{ print "start", $1 - $2 }' started
    done
    show 'from the command to sampling' ms '1000 * sect_start' '<=' 50
    show 'what a sample costs the thread' us sect_gap_median
    show 'sect / the bare interrupt' x 'sect_gap_median / interrupt_gap_median' '<=' 1.2
}

# perf_attached PROGRAM...: perf does not say when it is ready.
perf_attached() {
    rm -f perf.data
    (sleep 1 && exec "$@") &
    timed dwarf_record perf record --quiet --no-buildid-cache --no-bpf-event -e task-clock:u \
        -F 997 --call-graph dwarf -p $!
    wait
}

row_compiler() {
    once find_peers
    once prepare_cc1plus
    title 'cc1plus, beside perf with DWARF stacks'
    for _ in $(rounds); do
        AROUND="$PROGRAMS/usage used" quietly run_cc1plus "${ATTACHED[@]}"
        take sect_record cat used
        timed sect_report sect report rec
        take sect_compiler whole_stacks rec
        take sect sh -c 'echo bytes "$(cat rec/* | wc -c)"; echo names "$(wc -c <rec/names)"'
        run_cc1plus perf_attached
        timed dwarf_report perf report --stdio --no-inline --call-graph none
        take dwarf stat -c 'bytes %s' perf.data
    done
    show 'whole stacks' % '100 * sect_compiler_whole' '>=' 99
    show 'bytes, sect / perf' x 'sect_bytes / dwarf_bytes' '<=' 0.01
    show 'the same without the saved names' x '(sect_bytes - sect_names) / dwarf_bytes'
    show 'CPU time up to a printed report, sect / perf' x \
        '(sect_record_cpu + sect_report_cpu) / (dwarf_record_cpu + dwarf_report_cpu)' '<=' 1
}

row_postgres() {
    once find_peers
    title 'PostgreSQL under pgbench -c 8'
    local clients=(/usr/lib/postgresql/*/bin/pgbench)
    [ -x "${clients[0]}" ] || absent sect_postgres 'PostgreSQL is not installed'
    mkdir -p postgres
    chmod go+x .. . # Under root, the server runs as another user.
    for _ in $(rounds); do
        take sect_postgres env -C postgres "$SOURCE/tests/hosts/under_load.sh" postgres 2000 \
            "${ATTACHED[@]}"
        take sect_postgres whole_stacks postgres/rec
    done
    show 'whole stacks' % '100 * sect_postgres_whole' '>=' 99
    show 'samples lost' % '100 * sect_postgres_lost'
}

share_with_gap() {
    sect export rec --format folded |
        awk '!/^\(not sampled/ { all += $NF } /\(gap\)/ { gap += $NF } END { print "gap", gap / all }'
}

row_go() {
    once find_peers
    title 'Go without cgo, collecting garbage'
    offer sect_go env CGO_ENABLED=0 GOCACHE="$PWD/cache" GOPROXY=off \
        go build "$SOURCE/tests/hosts/collects.go"
    for _ in $(rounds); do
        rm -rf rec
        take sect_go sect record -q -o rec ./collects 15000000
        take sect_go whole_stacks rec
        take sect_go share_with_gap
    done
    show 'whole stacks' % '100 * sect_go_whole' '>=' 99
    show 'stacks with a gap where the runtime switched' % '100 * sect_go_gap'
}

largest_difference() {
    for recording in agent rec; do sect report $recording --json; done | jq -rs '
        map([.rows[] | select(.samples > 0 and .self > 0) | {name, user: (.samples * (1 - .system / .self))}] |
            (map(.user) | add) as $all | {$all, shares: map({(.name): (.user / $all)}) | add}) as [$a, $b] |
        "errors \([$a.shares | to_entries | sort_by(-.value)[:4][] |
            ($b.shares[.key] // 0) as $other | ((.value + $other) / 2) as $mean |
            (.value - $other | fabs) / ($mean * (1 - $mean) * (1 / $a.all + 1 / $b.all) | sqrt)] | max)"'
}

row_shares() {
    once find_peers
    once prepare_bzip2
    title "bzip2's shares, beside the agent's"
    for _ in $(rounds); do
        rm -rf agent
        run_bzip2 sect record -q -o agent >/dev/null
        quietly run_bzip2 "${ATTACHED[@]}" >/dev/null
        take sect largest_difference
    done
    show 'the largest difference, in standard errors' '' sect_errors '<=' 3
}
