# shellcheck shell=bash
# What sampling allocations costs beside heaptrack, and how right it is. bench/results/heap.md gives
# the methods.

prepare_maps() {
    g++ -O2 -g "$SOURCE/bench/corpus/maps.cc" -o maps
}

run_maps() {
    "$@" ./maps
}

prepare_python3() {
    cat >documents.py <<PYTHON
import json
for _ in range(12):
    json.loads(json.dumps({str(i): [{"id": i, "text": "word " * (i % 300)}] * 5 for i in range(4000)}))
PYTHON
}

run_python3() {
    "$@" /usr/bin/python3 documents.py
}

compare_cost() {
    local series
    once "prepare_$1"
    offer "$1_heaptrack" heaptrack --version
    for _ in $(rounds); do
        rm -rf plain.sect heap.sect
        on_one_cpu "$1_bare" "$1" env
        on_one_cpu "$1_plain" "$1" sect record -q -o plain.sect --
        on_one_cpu "$1_heap" "$1" sect record -q -o heap.sect --heap --
        wait
        for series in "$1_bare" "$1_plain" "$1_heap"; do
            put_all "$series" "$series.used"
        done
    done
    for _ in $(rounds 3); do
        "run_$1" timed "$1_alone"
        "run_$1" timed "$1_heaptrack" heaptrack -o "$1.peer"
    done
    show 'CPU time added by --heap' % "100 * ($1_heap_cpu / $1_plain_cpu - 1)" '<=' 3
    show 'sect record --heap / no profiler' x "$1_heap_cpu / $1_bare_cpu"
    show 'heaptrack / no profiler' x "$1_heaptrack_cpu / $1_alone_cpu"
}

row_maps() {
    title 'A std::map of strings'
    compare_cost maps
}

row_python3() {
    title 'python3, writing and reading JSON'
    compare_cost python3
}

row_cc1plus() {
    title 'cc1plus -O2'
    compare_cost cc1plus
}

# Prints a line for each known figure: its cost, the truth, the estimate and its margin.
score_run() {
    local cost
    rm -rf rec
    sect record -q -o rec --heap --no-waits "$PROGRAMS/steady_heap" >truth.json
    for cost in allocated allocations peak leaked; do
        sect report rec --cost $cost --json | jq -r --slurpfile truth truth.json '
            .cost as $cost | .rows[] | $truth[0][$cost][.name] as $true | select($true) |
            "\($cost) \($true) \(.self) \(.margin)"'
    done
}

score_runs() {
    for _ in $(seq 40); do score_run; done | awk '
        { truth[$1] += $2; found[$1] += $3; held += ($3 - $2) ^ 2 <= $4 ^ 2 }
        END { for (cost in truth) print cost, found[cost] / truth[cost] - 1; print "held", held / NR }'
}

row_accuracy() {
    local cost
    title 'Three sites of known sizes, recorded 40 times'
    for _ in $(rounds 3); do
        take known score_runs
    done
    for cost in allocated allocations peak leaked; do
        show "the bias of $cost, either way" % "100 * sqrt(known_$cost ^ 2)" '<=' 2
    done
    show 'intervals that hold the truth' % '100 * known_held' '>=' 95
}

# Of folded stacks, the five innermost functions with the most.
top_five() {
    awk '{ cost = $NF; sub(/;? [0-9]+$/, ""); sub(/.*;/, ""); sub(/ \(.*/, ""); sum[$0] += cost }
        END { for (name in sum) print sum[name], name }' | sort -rn | sed -n 1,5p | cut -d ' ' -f 2- | sort
}

common_sites() {
    rm -rf rec
    run_cc1plus sect record -q -o rec --heap --
    sect export rec --cost allocations --format folded | top_five >ours
    echo "common $(comm -12 ours theirs | wc -l)"
}

peer_sites() {
    run_cc1plus heaptrack -o sites.peer >/dev/null
    heaptrack_print sites.peer.* --flamegraph-cost-type allocations -F peer.folded >/dev/null
    top_five <peer.folded >theirs
}

row_sites() {
    title 'The five functions of cc1plus that allocate most often'
    once prepare_cc1plus
    offer sites heaptrack --version
    ! is_present sites || quietly peer_sites
    for _ in $(rounds 3); do
        take sites common_sites
    done
    show "how many are among heaptrack's five" '' sites_common '>=' 5
}
