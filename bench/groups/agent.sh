# shellcheck shell=bash
# What recording costs, and reading the recording. docs/performance.md gives the methods.

WORKLOADS=(bzip2 sqlite3 cc1plus threads)
RATE=4000 # The most that gperftools allows.
PERF=(perf record --quiet --no-buildid-cache --no-bpf-event -e task-clock:u)
PERF_REPORT=(perf report --stdio --no-inline --call-graph none)

# launch TOOL RATE: sets $launcher to what runs a program under that tool, into 'rec' or 'perf.data'.
launch() {
    rm -rf rec perf.data
    case $1 in
    bare) launcher=(env) ;;
    floor) launcher=(env FLOOR_FREQUENCY="$2" LD_PRELOAD="$PROGRAMS/libfloor.so") ;;
    sect) launcher=(sect record -F "$2" -o rec --) ;;
    perf) launcher=("${PERF[@]}" -F "$2" --) ;;
    dwarf) launcher=("${PERF[@]}" -F "$2" --call-graph dwarf --) ;;
    gperftools)
        launcher=(env CPUPROFILE=gperftools.out CPUPROFILE_FREQUENCY="$2" CPUPROFILE_REALTIME=1
            LD_PRELOAD=libprofiler.so.0)
        ;;
    esac
}

name_of() {
    case $1 in
    bare) echo 'no profiler' ;;
    floor) echo 'the floor' ;;
    perf) echo 'perf, no stacks' ;;
    dwarf) echo 'perf, DWARF stacks' ;;
    *) echo "$1" ;;
    esac
}

find_peers() {
    for tool in floor perf dwarf gperftools; do
        launch $tool $RATE
        offer $tool "${launcher[@]}" true
    done
    [ -f gperftools.out ] || absent gperftools 'libprofiler.so.0 is not installed'
    is_present floor || absent sect 'without perf events, sect samples no faster than the tick'
}

prepare() {
    once find_peers
    for workload in "${WORKLOADS[@]}"; do
        once "prepare_$workload"
    done
}

# sample_count RECORDING
sample_count() {
    sect report "$1" --by process --json | grep -o -m 1 '"samples": *[0-9]*' | awk -F ': *' 'NR == 1 { print $2 }'
}

row_sample() {
    local tools=(floor sect gperftools perf dwarf)
    once find_peers
    for _ in $(rounds); do
        take bare_usual "$PROGRAMS/gaps" 0.3 0
        for tool in "${tools[@]}"; do
            launch "$tool" $RATE
            take "${tool}_gap" "${launcher[@]}" "$PROGRAMS/gaps" 0.2 $RATE
            launch "$tool" 997
            take "${tool}_usual" "${launcher[@]}" "$PROGRAMS/gaps" 0.3 0
        done
    done
    title 'What a sample with a 32-frame stack costs the thread'
    for tool in "${tools[@]}"; do
        show "$(name_of "$tool")" us "${tool}_gap_median"
    done
    show 'sect / the floor' x 'sect_gap_median / floor_gap_median' '<=' 1.25
    show 'sect / gperftools' x 'sect_gap_median / gperftools_gap_median' '<=' 0.333
    show 'sect / perf, no stacks' x 'sect_gap_median / perf_gap_median'
    title 'All that the thread loses at 997 samples a second'
    for tool in "${tools[@]}"; do
        show "$(name_of "$tool")" % "100 * (${tool}_usual_lost - bare_usual_lost)"
    done
}

# Profiles a workload once with each tool, and prints each one's report.
profile_with_each() {
    local workload=$1 tool
    for tool in bare floor sect gperftools perf dwarf; do
        is_present $tool || continue
        launch $tool $RATE
        "run_$workload" timed "${tool}_${workload}_run" "${launcher[@]}"
        case $tool in
        sect)
            timed "sect_${workload}_report" sect report rec
            put "sect_${workload}_bytes" "$(cat rec/* | wc -c)"
            ;;
        perf | dwarf)
            timed "${tool}_${workload}_report" "${PERF_REPORT[@]}"
            put "${tool}_${workload}_bytes" "$(wc -c <perf.data)"
            ;;
        esac
    done
}

profile_workloads() {
    prepare
    for _ in $(rounds); do
        for workload in "${WORKLOADS[@]}"; do
            profile_with_each "$workload"
        done
    done
}

# added TOOL WORKLOAD: the formula for the CPU time that it added, with its report if it has one.
added() {
    case $1 in
    floor | gperftools) echo "($1_$2_run_cpu - bare_$2_run_cpu)" ;;
    *) echo "($1_$2_run_cpu + $1_$2_report_cpu - bare_$2_run_cpu)" ;;
    esac
}

row_overhead() {
    once profile_workloads
    for workload in "${WORKLOADS[@]}"; do
        title "CPU added to $workload, up to a printed report"
        show 'the program alone takes' ms "1000 * bare_${workload}_run_cpu"
        for tool in floor gperftools; do
            show "$(name_of $tool), with no report" ms "1000 * $(added $tool "$workload")"
        done
        for tool in sect perf dwarf; do
            show "$(name_of $tool)" ms "1000 * $(added $tool "$workload")"
        done
        show 'sect / perf, DWARF stacks' x "$(added sect "$workload") / $(added dwarf "$workload")" '<=' 0.5
    done
}

# time_handler SERIES PROGRAM...
time_handler() {
    is_present sect || return 0
    rm -rf rec handler
    quietly env SECT_OUTPUT=rec SECT_FREQUENCY=$RATE LD_PRELOAD="$PROGRAMS/libstopwatch.so:$AGENT" \
        "${@:2}" >/dev/null
    put_all "$1" handler
}

row_handler() {
    prepare
    for _ in $(rounds); do
        time_handler sect_handler "$PROGRAMS/gaps" 0.2 0
    done
    title 'Time in the signal handler'
    show 'warm, 32 frames: median' us sect_handler_median '<=' 2
    show 'the same: mean, with counters and period changes' us sect_handler_mean
    for workload in "${WORKLOADS[@]}"; do
        for _ in $(rounds | head -3); do
            "run_$workload" time_handler "sect_handler_$workload"
        done
        show "$workload: mean, from a cold start" us "sect_handler_${workload}_mean"
    done
}

row_tree() {
    prepare
    title 'The section tree, at 25,000 samples a second'
    for workload in "${WORKLOADS[@]}"; do
        launch sect 25000
        "run_$workload" quietly "${launcher[@]}" >/dev/null
        for _ in $(rounds); do
            take "tree_$workload" "$PROGRAMS/replay_tree" rec
        done
        show "$workload: an update" ns "tree_${workload}_ns" '<=' 50
        show "$workload: size" KB "tree_${workload}_bytes / 1000" '<=' 35
    done
}

row_size() {
    once profile_workloads
    title 'Recording size'
    for workload in bzip2 sqlite3; do
        for _ in $(rounds | head -3); do
            launch sect 997
            "run_$workload" quietly "${launcher[@]}" >/dev/null
            put "usual_${workload}_bytes" "$(cat rec/*.process | wc -c)"
            put "usual_${workload}_samples" "$(sample_count rec)"
        done
        show "$workload: a sample, at the defaults, names aside" B \
            "usual_${workload}_bytes / usual_${workload}_samples" '<=' 32
    done
    for workload in "${WORKLOADS[@]}"; do
        show "$workload: sect / perf, DWARF stacks" x "sect_${workload}_bytes / dwarf_${workload}_bytes" '<=' 0.01
    done
}

row_child() {
    local tools=(sect floor gperftools perf dwarf)
    once find_peers
    for _ in $(rounds); do
        for tool in bare "${tools[@]}"; do
            launch "$tool" 997
            take "${tool}_child" "${launcher[@]}" "$PROGRAMS/children" 100 /bin/true
        done
        rm -f gperftools.out_*
    done
    title 'Wall time added to /bin/true as a child'
    show 'the child alone takes' ms bare_child_ms
    show sect ms 'sect_child_ms - bare_child_ms' '<=' 1
    for tool in "${tools[@]:1}"; do
        show "$(name_of "$tool")" ms "${tool}_child_ms - bare_child_ms"
    done
}

# peaks SERIES PROGRAM...: the program's own peak memory, without the agent and with it.
peaks() {
    rm -rf rec
    quietly env LD_PRELOAD="$PROGRAMS/libresident.so" "${@:2}" >/dev/null
    put_all "$1_bare" resident
    rm resident
    quietly env SECT_OUTPUT=rec LD_PRELOAD="$PROGRAMS/libresident.so:$AGENT" "${@:2}" >/dev/null
    put_all "$1_sect" resident
}

row_memory() {
    prepare
    title 'Peak resident memory added'
    for workload in "${WORKLOADS[@]}"; do
        for _ in $(rounds | head -3); do
            "run_$workload" peaks "peak_$workload"
        done
        show "$workload" MB "(peak_${workload}_sect_bytes - peak_${workload}_bare_bytes) / 1e6" '<=' 4
    done
    for _ in $(rounds | head -3); do
        peaks few "$PROGRAMS/deep_threads" 4 6000
        peaks many "$PROGRAMS/deep_threads" 204 120
    done
    show 'each further thread' KB \
        '(many_sect_bytes - many_bare_bytes - few_sect_bytes + few_bare_bytes) / 200 / 1000' '<=' 64
}

row_markers() {
    for _ in $(rounds); do
        launch sect 997
        take attached "${launcher[@]}" "$PROGRAMS/marker_pairs"
        take detached "$PROGRAMS/marker_pairs"
    done
    title 'A begin/end marker pair'
    show 'sect attached' ns attached_ns '<=' 100
    show 'sect absent' ns detached_ns '<=' 2
}

# record_many RECORDING WORKLOAD SAMPLES: runs the workload often enough for about that many.
record_many() {
    launch sect 25000
    "run_$2" quietly "${launcher[@]}" >/dev/null
    local runs=$(($3 / $(sample_count rec) + 1))
    "run_$2" quietly sect record -F 25000 -o "$1" -- xargs -a <(seq $runs) -P "$(nproc)" -I {} >/dev/null
}

row_report() {
    once profile_workloads
    title 'sect report'
    for workload in "${WORKLOADS[@]}"; do
        show "$workload: times faster than perf, DWARF stacks" x \
            "dwarf_${workload}_report_wall / sect_${workload}_report_wall" '>=' 10
    done
}

row_million() {
    prepare
    if is_present sect; then
        record_many large cc1plus 1000000
        # The first quarter of its processes.
        mkdir small
        cp large/{run,names} small
        local files=(large/*.process)
        cp "${files[@]:0:${#files[@]} / 4}" small
        for _ in $(rounds); do
            for size in large small; do
                timed "sect_$size" sect report $size
                put "sect_${size}_samples" "$(sample_count $size)"
            done
        done
    fi
    title 'sect report on a million samples of cc1plus'
    show 'wall time a million samples' s 'sect_large_wall / sect_large_samples * 1e6' '<=' 1
    show 'time a sample, over that in a quarter as many' x \
        'sect_large_wall / sect_large_samples / (sect_small_wall / sect_small_samples)' '<=' 1.1
    show 'peak memory' MB 'sect_large_peak / 1e6'
}
