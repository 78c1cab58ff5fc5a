# shellcheck shell=bash
# How often 'sect diff --fail-above 5%' fails. Every run is compared with every other, so the runs
# of a pair are up to a minute apart, and a row has one figure however many rounds there are.

# failures PREFIX OLD NEW: adds the part of the pairs of OLD.* and NEW.* that fail to a series.
failures() {
    local old new pairs=0 failed=0
    for old in "$2".*; do
        for new in "$3".*; do
            [ "$old" != "$new" ] || continue
            pairs=$((pairs + 1))
            sect diff "$old" "$new" --fail-above 5% --json >verdict 2>/dev/null || true
            grep -q '"failed":' verdict
            ! grep -q '"failed": true' verdict || failed=$((failed + 1))
        done
    done
    put "$1" "$(awk "BEGIN { print 100 * $failed / $pairs }")"
}

# planted PROGRAM LABEL 'ARGUMENTS' 'ARGUMENTS WITH 10% MORE'
planted() {
    [ -e "$1" ] || "${CC:-cc}" -O2 -g -D_GNU_SOURCE -I "$SOURCE/include" -I "$SOURCE/tests/programs" \
        "$SOURCE/tests/programs/compare/$1.c" -o "$1"
    rm -rf base.* more.*
    for round in $(rounds); do
        # shellcheck disable=SC2086 # One word an argument.
        sect record -q -o "base.$round" "./$1" $3 && sect record -q -o "more.$round" "./$1" $4
    done
    local series=case_$((++cases))
    failures "${series}_equal" base base
    failures "${series}_planted" base more
    show "$2: identical runs" % "${series}_equal" '<=' 5
    show "$2: one function 10% up" % "${series}_planted" '>=' 95
}

row_loops() {
    local cases=0
    ((ROUNDS > 1)) || return 0
    title 'Pairs of runs of tight loops that fail the gate'
    planted timed_work 'set CPU times' '1 300 200 100' '1 330 200 100'
    planted fixed_work 'fixed arithmetic' '1 300 0 200' '1 330 0 200'
    planted fixed_work 'fixed, with a memory loop' '1 300 200 200' '1 330 200 200'
}

row_programs() {
    ((ROUNDS > 1)) || return 0
    title 'Pairs of identical runs of real programs that fail the gate'
    for workload in bzip2 sqlite3 cc1plus; do
        once "prepare_$workload"
        for round in $(rounds); do
            "run_$workload" sect record -q -o "$workload.$round" -- >/dev/null
        done
        failures "$workload" "$workload" "$workload"
        show "$workload" % "$workload" '<=' 5
    done
}
