# shellcheck shell=bash
# How far traces reduce, how much their hot paths cover, and what finding those costs.

# hot_figures TRACE: from the JSON of the ten hottest paths, whose own fields come before the paths.
hot_figures() {
    sect-paths hot "$1" --limit 10 --json >hot.json
    head -c 4096 hot.json | grep -oE '"(symbols|coverage|blocks|before_compaction)": *[0-9.e+-]+' | tr -d '":'
}

prepare_traces() {
    prepare_small_inputs
    prepare_lua
    local name
    for name in bzip2 sqlite3 lua; do
        "run_$name" quietly sect trace -q -o "$name.trace" -- >/dev/null
    done
}

row_coverage() {
    title 'The ten hottest paths of bzip2 on 900 kB, sqlite3 on 30,000 rows, and lua'
    once prepare_traces
    local name reductions=0 coverages=0
    for name in bzip2 sqlite3 lua; do
        take "$name" hot_figures "$name.trace"
        show "$name: reduction" % "100 - 100 * ${name}_symbols / ${name}_blocks"
        show "$name: the same, before loops are compacted" % "100 - 100 * ${name}_before_compaction / ${name}_blocks"
        show "$name: coverage" % "100 * ${name}_coverage"
        reductions+=" + 100 - 100 * ${name}_symbols / ${name}_blocks"
        coverages+=" + 100 * ${name}_coverage"
    done
    show 'mean reduction' % "($reductions) / 3" '>=' 74
    show 'mean coverage' % "($coverages) / 3" '>=' 60
}

# Of the three programs, lua reduces least, so it leaves the search most to do.
row_cost() {
    title 'sect-paths hot on some 100 million blocks of lua'
    once prepare_traces
    for _ in $(rounds 3); do
        take long hot_figures lua.trace
        timed hot sect-paths hot lua.trace
    done
    show 'blocks' million 'long_blocks / 1e6'
    show 'wall time for 100 million, with signatures' s 'hot_wall * 1e8 / long_blocks' '<=' 6
    show 'CPU time for the same' s 'hot_cpu * 1e8 / long_blocks'
    show 'peak memory for each kept symbol' bytes 'hot_peak / long_symbols' '<=' 16
}
