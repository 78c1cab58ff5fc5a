# shellcheck shell=bash
# How right recorded waits are, and what the observer costs. bench/results/waits.md gives the methods.

score_callers() {
    sect report rec --cost wait --json | jq -r --slurpfile truth truth.json '
        $truth[0] as $true | ([.rows[] | select($true[.name]) | {(.name): .total}] | add) as $found |
        "miss \([$true | to_entries[] |
            ($found[.key] // 0) / ($found | add) - .value / ($true | add) | fabs] | max)",
        "whole \(.whole_stacks)"'
}

row_accuracy() {
    title 'Eight callers that time their own waits, for 6 s'
    for _ in $(rounds); do
        rm -rf rec
        sect record -q -o rec "$PROGRAMS/timed_waits" >truth.json
        take callers score_callers
    done
    show "the largest miss of a caller's share" % '100 * callers_miss' '<=' 3
    show 'whole stacks' % '100 * callers_whole' '>=' 99
}

row_observer() {
    title "The observer's share of a core"
    for _ in $(rounds 2); do
        for threads in 1 100 2000; do
            rm -rf rec
            take "pool$threads" sect record -q -o rec "$PROGRAMS/observed_pool" "$threads"
        done
    done
    show 'for 1 thread' % '100 * pool1_share' '<=' 2
    show 'for 100 threads' % '100 * pool100_share' '<=' 2
    show 'for 2,000 threads' % '100 * pool2000_share' '<=' 5
}

row_busy_program() {
    title 'bzip2, which never waits'
    once prepare_bzip2
    for _ in $(rounds); do
        rm -rf rec unobserved
        on_one_cpu unobserved bzip2 sect record -q --no-waits -o unobserved --
        on_one_cpu busy bzip2 sect record -q -o rec --
        wait
        put_all unobserved unobserved.used
        put_all busy busy.used
    done
    show 'CPU time that recording waits adds to it' % '100 * (busy_cpu / unobserved_cpu - 1)' '<=' 1
}

serial_shares() {
    for cost in cpu elapsed; do
        sect report rec --cost $cost --json |
            jq -r --arg cost $cost '.rows[] | select(.name == "serial") | "\($cost) \(.total_share)"'
    done
}

serial_latency() {
    perf record -q --latency -o perf.data ./amdahl >/dev/null
    perf report -i perf.data --stdio --fields latency,symbol |
        awk '$NF == "serial" { print "latency", $1 / 100 }'
}

row_serial_part() {
    title 'The serial part of an OpenMP program: 44% of its work, and 62% of its time on two cores'
    gcc -O2 -fopenmp -I"$SOURCE/tests/programs" "$SOURCE/tests/programs/waits/amdahl.c" -o amdahl
    offer perf perf record -q --latency -o perf.data true
    for _ in $(rounds); do
        rm -rf rec
        sect record -q -o rec ./amdahl >/dev/null
        take serial serial_shares
        take perf serial_latency
    done
    show 'by --cost cpu' % '100 * serial_cpu'
    show 'by --cost elapsed' % '100 * serial_elapsed' '>=' 50
    show 'by perf report --latency' % '100 * perf_latency'
}

row_round_trip() {
    title 'A round trip through pipes between two threads'
    for _ in $(rounds); do
        rm -rf rec
        take bare "$PROGRAMS/round_trips" 0.3
        take observed sect record -q -o rec "$PROGRAMS/round_trips" 0.3
    done
    show 'sect record / no profiler' x 'observed_us / bare_us' '<=' 1.5
}
