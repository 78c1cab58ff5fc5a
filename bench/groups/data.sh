# shellcheck shell=bash
# How right time by data is, and what it costs. bench/results/data.md gives the methods.

REAL_PROGRAMS=(bzip2 sqlite3 python3 cc1plus)

prepare_python3() {
    cat >words.py <<PYTHON
counts = {}
for i in range(1500000):
    word = "word %d" % (i * i % 199999)
    counts[word] = counts.get(word, 0) + 1
print(max(counts, key=counts.get))
PYTHON
}

run_python3() {
    "$@" python3 words.py
}

prepare() {
    for workload in "${REAL_PROGRAMS[@]}"; do
        "prepare_$workload"
    done
}

score_culprits() {
    sect report rec --by data --json | jq -r --slurpfile truth truth.json '
        {chase: "nodes[].next", structs: "particles[].neighbour", tables: "big_table[]",
         stores: "cells[]", atomics: "counter"} as $names | .rows as $rows | $truth[0] as $true |
        $names | to_entries[] | .value as $name |
        "\(.key) \(([$rows[] | select(.name | endswith($name)) | .share] | add // 0) -
            $true[.key] / ($true | add) | fabs)"'
}

row_culprits() {
    title "Five culprits that time themselves, for 3 s: the miss of each one's share"
    once cc -O2 -g -pthread -I"$SOURCE/include" "$SOURCE/tests/programs/truth/culprits.c" -o culprits
    for _ in $(rounds); do
        rm -rf rec
        sect record --data -q -o rec ./culprits 600 >truth.json
        take miss score_culprits
    done
    show 'a chase through a large block' % '100 * miss_chase' '<=' 3
    show 'an array of structs' % '100 * miss_structs' '<=' 3
    show 'a big table beside a small one' % '100 * miss_tables' '<=' 3
    show 'stores to a mapping' % '100 * miss_stores' '<=' 3
    show 'a contended atomic' % '100 * miss_atomics' '<=' 3
}

score_coverage() {
    sect report rec --by data --json |
        jq -r '"share \(([.rows[] | select(.scope) | .samples] | add) / .samples)"'
}

row_coverage() {
    title 'Samples with an address or a type'
    once prepare
    for workload in "${REAL_PROGRAMS[@]}"; do
        for _ in $(rounds 3); do
            rm -rf rec
            "run_$workload" sect record --data -q -o rec >/dev/null
            take "$workload" score_coverage
        done
        show "$workload" % "100 * ${workload}_share" '>=' 60
    done
}

# Both runs share one CPU at the same time, so the machine's drift cancels.
row_overhead() {
    title 'CPU time with --data / without, up to the report at exit'
    once prepare
    for workload in "${REAL_PROGRAMS[@]}"; do
        for _ in $(rounds); do
            rm -rf rec plain
            "run_$workload" taskset -c 0 "$PROGRAMS/usage" plain.usage sect record -q -o plain >/dev/null &
            "run_$workload" taskset -c 0 "$PROGRAMS/usage" data.usage sect record --data -q -o rec >/dev/null
            wait $!
            put_all "plain_$workload" plain.usage
            put_all "data_$workload" data.usage
        done
        show "$workload" x "data_${workload}_cpu / plain_${workload}_cpu" '<=' 1.01
    done
}

row_trace() {
    title "bzip2's leading variable"
    offer traced sect trace -q -o true.trace true
    if is_present traced; then
        once prepare
        head -c 900000 numbers.txt >block.txt
        rm -rf rec trace
        sect trace -q -o trace bzip2 -9 --stdout block.txt >/dev/null
        run_bzip2 sect record --data -q -o rec >/dev/null
        put traced_same "$(sect report rec --by data --json |
            jq --argjson trace "$(sect-mem report trace -n 1 --json)" \
                'if [.rows[] | select(.scope)][0].name == $trace.rows[0].name then 1 else 0 end')"
    fi
    show 'runs in which it is that of the most D1 misses in a trace' % '100 * traced_same' '>=' 100
}
