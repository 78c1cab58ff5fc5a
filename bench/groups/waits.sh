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

row_round_trip() {
    title 'A round trip through pipes between two threads'
    for _ in $(rounds); do
        rm -rf rec
        take bare "$PROGRAMS/round_trips" 0.3
        take observed sect record -q -o rec "$PROGRAMS/round_trips" 0.3
    done
    show 'sect record / no profiler' x 'observed_us / bare_us' '<=' 1.5
}
