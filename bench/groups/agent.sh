# shellcheck shell=bash
# What recording costs, and reading the recording. bench/results/agent.md gives the methods.

WORKLOADS=(bzip2 sqlite3 cc1plus threads)
RATE=4000 # The most that gperftools allows.
PERF=(perf record --quiet --no-buildid-cache --no-bpf-event -e task-clock:u)
PERF_REPORT=(perf report --stdio --no-inline --call-graph none)

# launch TOOL [RATE]: sets $launcher to what runs a program under that tool, into 'rec' or
# 'perf.data'. With no rate, sect has its defaults, and the others the rate that it starts at.
launch() {
    local rate=${2:-997}
    rm -rf rec perf.data
    case $1 in
    bare) launcher=(env) ;;
    interrupt) launcher=(env INTERRUPT_FREQUENCY="$rate" LD_PRELOAD="$PROGRAMS/libinterrupt.so") ;;
    sect) launcher=(sect record ${2:+-F "$2"} -o rec --) ;;
    perf) launcher=("${PERF[@]}" -F "$rate" --) ;;
    dwarf) launcher=("${PERF[@]}" -F "$rate" --call-graph dwarf --) ;;
    gperftools)
        launcher=(env CPUPROFILE=gperftools.out CPUPROFILE_FREQUENCY="$rate" CPUPROFILE_REALTIME=1
            LD_PRELOAD=libprofiler.so.0)
        ;;
    esac
}

name_of() {
    case $1 in
    bare) echo 'no profiler' ;;
    interrupt) echo 'the bare interrupt' ;;
    perf) echo 'perf, no stacks' ;;
    dwarf) echo 'perf, DWARF stacks' ;;
    *) echo "$1" ;;
    esac
}

find_peers() {
    for tool in interrupt perf dwarf gperftools; do
        launch $tool $RATE
        offer $tool "${launcher[@]}" true
    done
    [ -f gperftools.out ] || absent gperftools 'libprofiler.so.0 is not installed'
    is_present interrupt || absent sect 'without perf events, sect samples no faster than the tick'
}

prepare() {
    once find_peers
    for workload in "${WORKLOADS[@]}"; do
        once "prepare_$workload"
    done
}

row_sample() {
    local tools=(interrupt sect gperftools perf dwarf)
    once find_peers
    for _ in $(rounds); do
        for tool in "${tools[@]}"; do
            launch "$tool" $RATE
            take "${tool}_gap" "${launcher[@]}" "$PROGRAMS/gaps" 0.2 $RATE
        done
    done
    title 'What a sample with a 32-frame stack costs the thread'
    for tool in "${tools[@]}"; do
        show "$(name_of "$tool")" us "${tool}_gap_median"
    done
    show 'sect / the bare interrupt' x 'sect_gap_median / interrupt_gap_median' '<=' 1.3
    show 'sect / gperftools' x 'sect_gap_median / gperftools_gap_median' '<=' 0.333
    show 'sect / perf, no stacks' x 'sect_gap_median / perf_gap_median'
}

# The machine's own interruptions come and go, so each tool has a bare run just before it.
row_loss() {
    local tools=(interrupt sect dwarf perf gperftools)
    once find_peers
    for _ in $(rounds); do
        for tool in "${tools[@]}"; do
            take "${tool}_alone" "$PROGRAMS/gaps" 0.5 0
            launch "$tool"
            take "${tool}_usual" "${launcher[@]}" "$PROGRAMS/gaps" 0.5 0
        done
    done
    title 'All that a busy thread loses at the default rate'
    for tool in "${tools[@]}"; do
        show "$(name_of "$tool")" % "100 * (${tool}_usual_lost - ${tool}_alone_lost)"
    done
    show 'sect / perf, DWARF stacks' x \
        '(sect_usual_lost - sect_alone_lost) / (dwarf_usual_lost - dwarf_alone_lost)' '<=' 1.5
}

row_switches() {
    local tools=(bare interrupt sect perf dwarf)
    once find_peers
    for _ in $(rounds); do
        for tool in "${tools[@]}"; do
            launch "$tool"
            take "${tool}_trip" "${launcher[@]}" "$PROGRAMS/round_trips" 0.3
        done
    done
    title 'A round trip through pipes between two threads'
    show 'with no profiler' us bare_trip_us
    show 'sect / no profiler' x 'sect_trip_us / bare_trip_us' '<=' 1.3
    for tool in interrupt perf dwarf; do
        show "$(name_of $tool) / no profiler" x "${tool}_trip_us / bare_trip_us"
    done
}

# run_late SERIES SECONDS: samples a busy thread as if it had already run for an hour.
run_late() {
    launch sect
    SECT_SCHEDULE_HEAD_START=1h take "$1" "${launcher[@]}" "$PROGRAMS/gaps" "$2" 0
    take "$1" "$PROGRAMS/log_bytes" rec/*.process
}

row_long() {
    once find_peers
    for _ in $(rounds); do
        run_late sect_brief 0.5
        run_late sect_late 3.5
    done
    title 'A run that is an hour old'
    show 'what a busy thread loses, at most' % '100 * sect_late_signalled' '<=' 0.1
    show 'a day of 64 busy threads' GB \
        '(sect_late_bytes - sect_brief_bytes) / (3.5 - 0.5) * 64 * 86400 / 1e9' '<=' 4
}

# Profiles a workload once with each tool, and prints each one's report.
profile_with_each() {
    local workload=$1 tool
    for tool in bare interrupt sect gperftools perf dwarf; do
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
    for _ in $(rounds 5); do
        for workload in "${WORKLOADS[@]}"; do
            profile_with_each "$workload"
        done
    done
}

# added TOOL WORKLOAD: the formula for the CPU time that it added, with its report if it has one.
added() {
    case $1 in
    interrupt | gperftools) echo "($1_$2_run_cpu - bare_$2_run_cpu)" ;;
    *) echo "($1_$2_run_cpu + $1_$2_report_cpu - bare_$2_run_cpu)" ;;
    esac
}

row_overhead() {
    once profile_workloads
    for workload in "${WORKLOADS[@]}"; do
        title "CPU added to $workload, up to a printed report"
        show 'the program alone takes' ms "1000 * bare_${workload}_run_cpu"
        for tool in interrupt gperftools; do
            show "$(name_of $tool), with no report" ms "1000 * $(added $tool "$workload")"
        done
        for tool in sect perf dwarf; do
            show "$(name_of $tool)" ms "1000 * $(added $tool "$workload")"
        done
        show 'sect / perf, DWARF stacks' x "$(added sect "$workload") / $(added dwarf "$workload")" '<=' 0.5
    done
}

# time_handler SERIES PROGRAM...: the stopwatch is on SIGURG, so the agent must stay there.
time_handler() {
    is_present sect || return 0
    rm -rf rec handler
    quietly env SECT_OUTPUT=rec SECT_FREQUENCY=$RATE SECT_TRAPS=0 \
        LD_PRELOAD="$PROGRAMS/libstopwatch.so:$AGENT" "${@:2}" >/dev/null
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
        "run_$workload" time_handler "sect_handler_$workload"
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
        launch sect
        "run_$workload" quietly "${launcher[@]}" >/dev/null
        put "usual_${workload}_bytes" "$(cat rec/*.process | wc -c)"
        put "usual_${workload}_samples" "$(sample_count rec)"
        show "$workload: a sample, at the defaults, names aside" B \
            "usual_${workload}_bytes / usual_${workload}_samples" '<=' 32
    done
    for workload in "${WORKLOADS[@]}"; do
        show "$workload: sect / perf, DWARF stacks" x "sect_${workload}_bytes / dwarf_${workload}_bytes" '<=' 0.01
    done
}

row_child() {
    local peers=(interrupt gperftools perf dwarf)
    once find_peers
    for call in vfork fork; do
        for _ in $(rounds); do
            for tool in bare sect "${peers[@]}"; do
                launch "$tool"
                take "${tool}_$call" "${launcher[@]}" "$PROGRAMS/children" $call 50 /bin/true
            done
        done
        title "Wall time added to /bin/true as a child, by $call"
        show 'the child alone takes' ms "bare_${call}_ms"
        show sect ms "sect_${call}_ms - bare_${call}_ms" '<=' 0.7
        for tool in "${peers[@]}"; do
            show "$(name_of "$tool")" ms "${tool}_${call}_ms - bare_${call}_ms"
        done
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
        "run_$workload" peaks "peak_$workload"
        show "$workload" MB "(peak_${workload}_sect_bytes - peak_${workload}_bare_bytes) / 1e6" '<=' 4
    done
    peaks few "$PROGRAMS/deep_threads" 4 6000
    peaks many "$PROGRAMS/deep_threads" 204 120
    show 'each further thread' KB \
        '(many_sect_bytes - many_bare_bytes - few_sect_bytes + few_bare_bytes) / 200 / 1000' '<=' 64
}

row_markers() {
    for _ in $(rounds); do
        launch sect
        take attached "${launcher[@]}" "$PROGRAMS/marker_pairs"
        take detached "$PROGRAMS/marker_pairs"
    done
    title 'A begin/end marker pair'
    show 'sect attached' ns attached_ns '<=' 100
    show 'sect absent' ns detached_ns '<=' 2
}

row_report() {
    once profile_workloads
    title 'sect report: times faster than perf report with DWARF stacks'
    for workload in "${WORKLOADS[@]}"; do
        show "$workload" x "dwarf_${workload}_report_wall / sect_${workload}_report_wall" '>=' 10
    done
}

# Records about a million samples of a workload into 'large', and a quarter of them into 'small'.
record_million() {
    launch sect 25000
    "run_$1" quietly "${launcher[@]}" >/dev/null
    seq $((1000000 / $(sample_count rec) + 1)) >runs
    rm -rf large small
    "run_$1" quietly sect record -F 25000 -o large -- xargs -a runs -P "$(nproc)" -I {} >/dev/null
    local files=(large/*.process)
    mkdir small
    cp large/{run,names} "${files[@]:1:${#files[@]} / 4}" small
}

time_million() {
    is_present sect || return 0
    record_million "$1"
    local -A samples=([large]=$(sample_count large) [small]=$(sample_count small))
    for _ in $(rounds 3); do
        for size in large small; do
            timed "sect_$1_$size" sect report $size
            put "sect_$1_${size}_samples" "${samples[$size]}"
        done
    done
}

row_million() {
    prepare
    title 'sect report on a million samples'
    for workload in sqlite3 cc1plus; do
        time_million $workload
        local large=sect_${workload}_large small=sect_${workload}_small
        show "$workload: wall time" s "${large}_wall / ${large}_samples * 1e6" '<=' 1
        show "$workload: time a sample, over that in a quarter as many" x \
            "${large}_wall / ${large}_samples / (${small}_wall / ${small}_samples)" '<=' 1.1
        show "$workload: peak memory" MB "${large}_peak / 1e6"
    done
}
