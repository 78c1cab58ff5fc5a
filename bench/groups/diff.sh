# shellcheck shell=bash
# How often 'sect diff --run' reaches the right verdict, beside hyperfine with as many runs.

# A gate on a program of a second takes 10 to 30 s. To fit in more gates, the programs and the time
# limit are both a fifth of that size. Each row of gates goes on for so many seconds a round.
GATE_LIMIT=6s
SECONDS_A_ROUND=18
WORKLOADS=(bzip2 sqlite3 lua chase threads)

# prepare_size PERCENT: a folder of that name, with inputs for that much of about 0.2 s of work.
prepare_size() {
    mkdir "$1"
    (
        cd "$1" || exit
        INPUT_SIZE=$((2000 * $1)) prepare_bzip2
        INPUT_SIZE=$((600 * $1)) prepare_sqlite3
        INPUT_SIZE=$((1800 * $1)) prepare_lua
    )
}

# command_for WORKLOAD PERCENT
command_for() {
    case $1 in
    bzip2) echo "bzip2 -9 --stdout $2/numbers.txt" ;;
    sqlite3) echo "sqlite3 :memory: '.read $2/queries.sql'" ;;
    lua) echo "lua5.4 $2/words.lua" ;;
    chase) echo "$PROGRAMS/chase 8192 $((12 * $2))" ;;
    threads) echo "$PROGRAMS/deep_threads 4 $((20 * $2))" ;;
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

# holds FILTER: 1 if that is true of ours.json, and otherwise 0.
holds() {
    jq "if $1 then 1 else 0 end" ours.json
}

# trial SERIES WORKLOAD PERCENT RIGHT WRONG. hyperfine has no gate: it fails if its mean grew by 5%.
trial() {
    local old new growth
    old=$(command_for "$2" 100) new=$(command_for "$2" "$3")
    compare "$old" "$new" --fail-above 5% --time-limit "$GATE_LIMIT"
    put "$1_right" "$(holds ".verdict == \"$4\"")"
    put "$1_wrong" "$(holds ".verdict == \"$5\"")"
    [ "$(holds .old_runs)" = 1 ] || return 0
    put "$1_pairs" "$(jq .old_runs ours.json)"
    put "$1_$2" "$(jq '100 * .change / .old' ours.json)"
    is_present peer || return 0
    growth=$(peer_growth "$old" "$new" "$(jq '[.old_runs, 2] | max' ours.json)")
    put "peer_$1_$2" "$growth"
    put "peer_$1_right" "$(awk "BEGIN { print (($growth > 5) == ($3 > 105)) }")"
}

# show_counted LABEL UNIT SERIES [FORMULA]: also says how many numbers the figure rests on.
show_counted() {
    local count=''
    ! is_present "$3" || count=", of $(wc -l <".series/$3")"
    show "$1$count" "$2" "${4:-$3}"
}

# show_count LABEL SERIES: how many of the series' numbers are 1.
show_count() {
    ! is_present "$2" || put "$2_sum" "$(awk '{ sum += $1 } END { print sum }' ".series/$2")"
    show_counted "$1" '' "$2" "$2_sum"
}

# show_change LABEL SERIES
show_change() {
    [ -f ".series/$2" ] || absent "$2" 'no pair ended in time'
    show_counted "$1" % "$2"
    ! is_present "$2" || show 'the same by hyperfine' % "peer_$2"
}

# gates SERIES: takes the workloads in turn until time is up, and each at least once.
gates() {
    local turn workload end=$((SECONDS + SECONDS_A_ROUND * ROUNDS))
    offer peer hyperfine --version
    once prepare_size 100
    once prepare_size 110
    for ((turn = 0; turn < ${#WORKLOADS[@]} || SECONDS < end; turn++)); do
        workload=${WORKLOADS[turn % ${#WORKLOADS[@]}]}
        trial "$1_same" "$workload" 100 pass fail
        trial "$1_more" "$workload" 110 fail pass
    done
    show_count 'identical builds: gates that pass' "$1_same_right"
    show_count 'identical builds: gates that fail' "$1_same_wrong"
    show_count 'identical builds: hyperfine is right' "peer_$1_same_right"
    show_count '10% more: gates that fail' "$1_more_right"
    show_count '10% more: gates that pass' "$1_more_wrong"
    show_count '10% more: hyperfine is right' "peer_$1_more_right"
    show_counted 'pairs in a gate of identical builds' '' "$1_same_pairs"
    for workload in "${WORKLOADS[@]}"; do
        show_change "$workload: change found in identical builds" "$1_same_$workload"
        show_change "$workload: change found with 10% more input" "$1_more_$workload"
    done
}

row_gate() {
    title 'A gate at 5%, on programs of 0.2 s, within 6 s'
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
    title 'In 1 s of work, a function grows by 2% of the total'
    "${CC:-cc}" -O2 -g -D_GNU_SOURCE -I "$SOURCE/include" -I "$SOURCE/tests/programs" \
        "$SOURCE/tests/programs/compare/fixed_work.c" -o fixed_work
    for _ in $(rounds 2); do
        compare './fixed_work 100 500 250 250' './fixed_work 100 520 250 250'
        put named "$(holds '.rows[0] | .significant and .name == "mix"')"
        put found "$(jq '100 * .change / .old' ours.json)"
    done
    show_count 'comparisons that name it within 30 s' named
    show_counted 'change found in the total' % found
}

# The two sides share a CPU and its caches, which could hide this.
row_cache_misses() {
    title 'The same steps, over more memory than the second-level cache holds'
    local old="$PROGRAMS/chase 256 4000" new="$PROGRAMS/chase 4096 4000"
    for _ in $(rounds 3); do
        compare "$old" "$new" --time-limit 10s
        put together "$(jq '.new / .old' ours.json)"
        compare "$old" "$new" --time-limit 10s --sequential
        put apart "$(jq '.new / .old' ours.json)"
    done
    show_counted 'new / old, together' x together
    show_counted 'new / old, with --sequential' x apart
}
