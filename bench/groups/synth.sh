# shellcheck shell=bash disable=SC2016 # What is in single quotes is for jq.
# How closely fitted loads follow their programs. Valgrind's own tools judge the caches, and fresh
# recordings the rest. Valgrind's counts are steady, so those rows take one round.

VALGRIND=$(command -v valgrind.bin || echo valgrind)
I1=32768,8,64 D1=32768,8,64 LL=1048576,16,64
CACHE_METRICS=(reads_pki writes_pki d1_mpki i1_mpki ll_mpki)
OS_METRICS=(cpu system faults rss)
PMU_METRICS=(ipc d1_mpki i1_mpki ll_mpki branch_mpki)

# Inputs for some 300 million instructions under Valgrind, and for some 2 seconds in a recording.
declare -A TRACED_SIZE=([bzip2]=80000 [sqlite3]=20000 [cc1]=7 [lua]=40000 [phases]=8)
declare -A RECORDED_SIZE=([bzip2]=2400000 [sqlite3]=850000 [cc1]=220 [lua]=2700000 [phases]=50)

# curves FILTER [ARGUMENT...]: jq, with bench/curves.jq.
curves() {
    jq --raw-output -L "$SOURCE/bench" "include \"curves\"; $1" "${@:2}"
}

# fit SERIES INPUT [FLAG...]: writes SERIES.json. Its cases are its own, unless the flags say otherwise.
fit() {
    XDG_CACHE_HOME=$PWD/$1.cases quietly sect-synth fit "$2" -o "$1.json" --json "${@:3}" >fitted.json
    take "$1_fit" curves '{tries: (.tries / .slices), seconds: .seconds_per_slice,
        calibration: .calibration_seconds} | figures' fitted.json
}

# build_load MODEL [COMPILER]: makes ./load.
build_load() {
    quietly sect-synth emit "$1" -o load.c >/dev/null
    "${2:-gcc}" -O2 -pthread load.c -o load
}

# under TOOL [FLAG...] PROGRAM...: leaves its counts in valgrind.out.
under() {
    rm -f valgrind.out*
    quietly "$VALGRIND" --tool="$1" --cache-sim=yes --I1=$I1 --D1=$D1 --LL=$LL \
        "--$1-out-file=valgrind.out" "${@:2}" >/dev/null
}

summaries() {
    grep -hE '^(events|summary):' "$@" | curves curve_of_valgrind --raw-input --slurp
}

# count_totals CURVE PROGRAM...
count_totals() {
    under cachegrind "${@:2}"
    summaries valgrind.out >"$1"
}

# count_load CURVE: a slice for each of ./load's. The last dump is of its exit.
count_load() {
    under callgrind --combine-dumps=yes --zero-before=play_slice --dump-after=play_slice ./load
    summaries valgrind.out | jq '.[:-1]' >"$1"
}

# count_program CURVE MODEL PROGRAM...: in the model's slices. Callgrind takes an instruction that
# modifies memory for a write, unlike Cachegrind, so reads and writes are the trace's exact counts.
count_program() {
    under callgrind --combine-dumps=yes --dump-every-bb=200000 --dump-line=no --separate-recs=1 "${@:3}"
    summaries valgrind.out | curves '($model[0] | curve_of_model) as $slices | [cut_like($slices), $slices]
        | transpose | map(.[0] + (.[1] | {reads_pki, writes_pki}))' --slurpfile model "$2" >"$1"
}

# Its worker is a child, and runs the most instructions.
count_stress_ng() {
    under cachegrind --cachegrind-out-file=valgrind.out.%p stress-ng --quiet --cpu 1 --cpu-load 100 --cpu-ops 80
    summaries valgrind.out.* | jq '[max_by(.span)]' >stress-ng.totals
}

# judge SERIES totals|slices ORIGINAL LOAD
judge() {
    take "$1" curves "judge_$2(\$load[0]) | figures" "$3" --slurpfile load "$4"
}

# show_correlation SERIES METRIC CURVE TARGET
show_correlation() {
    curves "varies(\"$2\")" "$3" | grep -qx true || absent "$1_r_$2" 'it does not vary'
    show "over time: $2" r "$1_r_$2" '>=' "$4"
}

# study_trace WORKLOAD: its trace, its model, and what Valgrind's tools count in the program.
study_trace() {
    INPUT_SIZE=${TRACED_SIZE[$1]} "prepare_$1"
    "run_$1" quietly sect trace -q -o "$1.trace" -- >/dev/null
    fit "$1_traced" "$1.trace" --slice 10M --i1 $I1 --d1 $D1 --ll $LL
    "run_$1" count_totals "$1.totals"
    "run_$1" count_program "$1.slices" "$1_traced.json"
}

caches_row() {
    local name=$1 metric load
    title "The caches of $name; 1 x is a difference of 2%, or of 0.05 in 1,000"
    once study_trace "$name"
    once count_stress_ng
    fit "${name}_traced_static" "${name}_traced.json" --static
    build_load "${name}_traced_static.json"
    count_totals static.totals ./load
    build_load "${name}_traced.json" clang
    count_totals clang.totals ./load
    build_load "${name}_traced.json"
    count_totals gcc.totals ./load
    count_load gcc.slices
    for load in gcc clang static stress-ng; do
        judge "${name}_totals_${load/-/_}" totals "$name.totals" "$load.totals"
    done
    judge "${name}_slices" slices "$name.slices" gcc.slices
    judge "${name}_slices_static" slices "$name.slices" static.totals
    judge "${name}_slices_stress_ng" slices "$name.slices" stress-ng.totals

    for metric in "${CACHE_METRICS[@]}"; do
        show "in all: $metric" x "${name}_totals_gcc_$metric" '<=' 1
    done
    show 'in all: the worst of these, built by clang' x "${name}_totals_clang_worst" '<=' 1
    show 'the same, for the static load' x "${name}_totals_static_worst"
    show 'the same, for stress-ng' x "${name}_totals_stress_ng_worst"
    for metric in "${CACHE_METRICS[@]}"; do
        show_correlation "${name}_slices" "$metric" "$name.slices" 0.99
    done
    show 'over time: the mean error of those that vary' % "100 * ${name}_slices_error"
    show 'the same, for the static load' % "100 * ${name}_slices_static_error"
    show 'the same, for stress-ng' % "100 * ${name}_slices_stress_ng_error"
    show 'fitting a slice' s "${name}_traced_fit_seconds" '<=' 0.1
}

# replay SERIES ORIGINAL 'METRICS' PROGRAM...: records it, and compares.
replay() {
    rm -rf replay.sect
    quietly sect record -q -o replay.sect -- "${@:4}" >/dev/null
    quietly sect-synth compare "$2" replay.sect --json >compared.json
    take "$1" curves 'judge_comparison($names | split(" ")) | figures' compared.json --arg names "$3"
}

study_recording() {
    INPUT_SIZE=${RECORDED_SIZE[$1]} "prepare_$1"
    "run_$1" quietly sect record -q -o "$1.sect" -- >/dev/null
    fit "$1_recorded" "$1.sect" --meter os
    curves curve_of_model "$1_recorded.json" >"$1.curves"
    "run_$1" replay "$1_again" "$1.sect" "${OS_METRICS[*]}"
}

# The flags that make stress-ng use the program's mean CPU, for as many whole seconds.
stress_ng_flags() {
    curves 'mean(.cpu) as $cores | ([$cores | ceil, 1] | max) as $workers | "--cpu=\($workers)",
        "--cpu-load=\(100 * $cores / $workers | round)", "--timeout=\(map(.span) | add | ceil)"' "$1"
}

os_row() {
    local name=$1 metric flags metrics=${OS_METRICS[*]}
    title "A recording of $name, and one of its load under --hold"
    once study_recording "$name"
    for _ in $(rounds 3); do
        replay "${name}_held" "$name.sect" "$metrics" sect-synth run "${name}_recorded.json" --hold
    done
    replay "${name}_fixed" "$name.sect" "$metrics" sect-synth run "${name}_recorded.json"
    fit "${name}_static" "$name.sect" --meter os --static
    replay "${name}_static" "$name.sect" "$metrics" sect-synth run "${name}_static.json" --hold
    mapfile -t flags < <(stress_ng_flags "$name.curves")
    replay "${name}_stress_ng" "$name.sect" "$metrics" stress-ng --quiet "${flags[@]}"

    for metric in "${OS_METRICS[@]}"; do
        show_correlation "${name}_held" "$metric" "$name.curves" 0.97
        show "mean error: $metric" % "100 * ${name}_held_error_$metric" '<=' 5
    done
    show 'the mean of the four errors' % "100 * ${name}_held_error"
    show 'the same, for fixed work' % "100 * ${name}_fixed_error"
    show 'the same, for the static load' % "100 * ${name}_static_error"
    show 'the same, for stress-ng' % "100 * ${name}_stress_ng_error"
    show "the same, for the program's own next run" % "100 * ${name}_again_error"
    show 'error in duration' % "100 * ${name}_held_duration" '<=' 2
    show 'the same, for fixed work' % "100 * ${name}_fixed_duration"
    show 'fitting a slice' s "${name}_recorded_fit_seconds" '<=' 0.1
}

row_bzip2_caches() { caches_row bzip2; }
row_sqlite3_caches() { caches_row sqlite3; }
row_cc1_caches() { caches_row cc1; }
row_lua_caches() { caches_row lua; }
row_phases_caches() { caches_row phases; }
row_bzip2_os() { os_row bzip2; }
row_sqlite3_os() { os_row sqlite3; }
row_cc1_os() { os_row cc1; }
row_lua_os() { os_row lua; }
row_phases_os() { os_row phases; }

row_pmu() {
    local name metric
    title 'Hardware counters in a recording, and in one of its load under --hold'
    if ! sect record -q -e cycles -o probe.sect -- true 2>/dev/null; then
        absent pmu 'no PMU here'
        show 'IPC and misses' % pmu '<=' 5
        return
    fi
    for name in bzip2 sqlite3 cc1 lua phases; do
        once study_recording "$name"
        fit "pmu_$name" "$name.sect" --meter pmu
        replay "pmu_$name" "$name.sect" "${PMU_METRICS[*]}" sect-synth run "pmu_$name.json" --hold
        for metric in "${PMU_METRICS[@]}"; do
            [ -e ".series/pmu_${name}_error_$metric" ] || absent "pmu_${name}_error_$metric" 'not counted here'
            show "$name: mean error: $metric" % "100 * pmu_${name}_error_$metric" '<=' 5
        done
        show "$name: fitting a slice" s "pmu_${name}_fit_seconds" '<=' 0.1
    done
}

# each_control COMMAND: calls it with a series, a label and flags of fit, for each way to fit. The
# stored cases are those that the way before it left.
each_control() {
    "$1" "$1_solved" 'least squares alone' --no-pid --no-cases
    "$1" "$1_pid" 'with PID loops' --no-cases
    "$1" "$1_both" 'with PID loops and cases' --cases "$1.cases"
    "$1" "$1_stored" 'the same, from stored cases' --cases "$1.cases"
    "$1" "$1_cases" 'stored cases without PID loops' --cases "$1.cases" --no-pid
}

show_control() {
    show "$2: trials for a slice" '' "$1_fit_tries"
    show "$2: time for a slice" ms "1000 * $1_fit_seconds"
    show "$2: mean error" % "100 * $1_error"
}

simulated() {
    fit "$1" cc1_traced.json "${@:3}"
    build_load "$1.json"
    count_load load.slices
    judge "$1" slices cc1.slices load.slices
    show_control "$1" "$2"
}

measured() {
    fit "$1" phases.sect --meter os "${@:3}"
    replay "$1" phases.sect "${OS_METRICS[*]}" sect-synth run "$1.json"
    show_control "$1" "$2"
    show "$2: error in duration" % "100 * $1_duration"
}

row_control_model() {
    title 'What control adds, with the model meter on cc1'
    once study_trace cc1
    each_control simulated
}

row_control_os() {
    title 'What control adds to fixed work, with the os meter on phases'
    once study_recording phases
    each_control measured
}
