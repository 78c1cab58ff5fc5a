# shellcheck shell=bash
# How often 'sect diff --run' reaches the right verdict, beside hyperfine with as many runs. A trial
# takes up to a minute, so there is one for every three rounds.

trials() {
    seq $(((ROUNDS + 2) / 3))
}

# prepare_size PERCENT: a folder of that name, with inputs for that much of about a second's work.
prepare_size() {
    mkdir "$1"
    (
        cd "$1" || exit
        INPUT_SIZE=$((10000 * $1)) prepare_bzip2
        INPUT_SIZE=$((3000 * $1)) prepare_sqlite3
        INPUT_SIZE=$((9000 * $1)) prepare_lua
    )
}

# command_for WORKLOAD PERCENT
command_for() {
    case $1 in
    bzip2) echo "bzip2 -9 --stdout $2/numbers.txt" ;;
    sqlite3) echo "sqlite3 :memory: '.read $2/queries.sql'" ;;
    lua) echo "lua5.4 $2/words.lua" ;;
    chase) echo "$PROGRAMS/chase 8192 $((60 * $2))" ;;
    threads) echo "$PROGRAMS/deep_threads 4 $((100 * $2))" ;;
    esac
}

# compare OLD NEW FLAG...: leaves the result in ours.json, whatever the verdict.
compare() {
    sect diff --run "$@" --json >ours.json 2>.log || grep -q '"verdict"' ours.json
}

# peer_growth OLD NEW RUNS: by how many percent hyperfine finds that the CPU time grew.
peer_growth() {
    quietly hyperfine --style none --runs "$3" --export-json peer.json "$1" "$2"
    jq '.results | map(.user + .system) | 100 * (.[1] / .[0] - 1)' peer.json
}

# trial SERIES WORKLOAD PERCENT VERDICT. hyperfine has no gate: it fails if its mean grew by 5%.
trial() {
    local old new growth
    old=$(command_for "$2" 100) new=$(command_for "$2" "$3")
    compare "$old" "$new" --fail-above 5%
    put "$1_right" "$(jq --arg wanted "$4" 'if .verdict == $wanted then 1 else 0 end' ours.json)"
    put "$1_pairs" "$(jq '.old_runs // 0' ours.json)"
    put "$1_$2_$3" "$(jq '100 * (.change // 0) / (.old // 1)' ours.json)"
    is_present peer || return 0
    growth=$(peer_growth "$old" "$new" "$(jq '[.old_runs, 2] | max' ours.json)")
    put "peer_$1_$2_$3" "$growth"
    put "peer_$1_right" "$(awk "BEGIN { print ($growth > 5) == ($3 > 105) }")"
}

# show_rate LABEL SERIES [RELATION TARGET]: the share of the series' numbers that are 1.
show_rate() {
    if is_present "$2"; then
        put "$2_rate" "$(awk '{ sum += $1 } END { print 100 * sum / NR }' ".series/$2")"
        set -- "$1, of $(wc -l <".series/$2")" "${@:2}"
    fi
    show "$1" % "$2_rate" "${@:3}"
}

# gates SERIES
gates() {
    offer peer hyperfine --version
    once prepare_size 100
    once prepare_size 110
    for workload in bzip2 sqlite3 lua chase threads; do
        for _ in $(trials); do
            trial "$1_same" "$workload" 100 pass
            trial "$1_more" "$workload" 110 fail
        done
        show "$workload: change found in identical builds" % "$1_same_${workload}_100"
        show "$workload: the same by hyperfine" % "peer_$1_same_${workload}_100"
        show "$workload: change found with 10% more input" % "$1_more_${workload}_110"
        show "$workload: the same by hyperfine" % "peer_$1_more_${workload}_110"
    done
    show_rate 'identical builds that pass' "$1_same_right" '>=' 99
    show_rate 'the same by hyperfine' "peer_$1_same_right"
    show_rate '10% more that fails' "$1_more_right" '>=' 99
    show_rate 'the same by hyperfine' "peer_$1_more_right"
    show 'pairs until identical builds pass' '' "$1_same_pairs"
}

row_gate() {
    title 'A gate at 5%'
    gates alone
}

row_gate_under_load() {
    title 'The same, beside a pointer chase for each CPU'
    local loads=()
    for _ in $(seq "$(nproc)"); do
        "$PROGRAMS/chase" 32768 1000000000 >/dev/null &
        loads+=($!)
    done
    # shellcheck disable=SC2064 # The pids are known now.
    trap "kill ${loads[*]}" EXIT
    gates loaded
}

row_small_change() {
    title 'One of three functions grows by 2% of the total'
    "${CC:-cc}" -O2 -g -D_GNU_SOURCE -I "$SOURCE/include" -I "$SOURCE/tests/programs" \
        "$SOURCE/tests/programs/compare/fixed_work.c" -o fixed_work
    for _ in $(trials); do
        compare './fixed_work 100 500 250 250' './fixed_work 100 520 250 250'
        put named "$(jq '.rows[0] | if .significant and .name == "mix" then 1 else 0 end' ours.json)"
    done
    show_rate 'trials that name it' named '>=' 95
}

# The two sides share a CPU and its caches, which could hide this.
row_cache_misses() {
    title 'The same steps, over more memory than the second-level cache holds'
    local old="$PROGRAMS/chase 256 8000" new="$PROGRAMS/chase 4096 8000"
    for _ in $(trials); do
        compare "$old" "$new" --time-limit 10s
        put together "$(jq '.new / .old' ours.json)"
        compare "$old" "$new" --time-limit 10s --sequential
        put apart "$(jq '.new / .old' ours.json)"
    done
    show 'new / old, together' x together
    show 'new / old, with --sequential' x apart
}
