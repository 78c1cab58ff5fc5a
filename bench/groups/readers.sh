# shellcheck shell=bash
# Time and memory of the commands that read a long recording. bench/results/readers.md gives the
# method.

READERS=(report diff timeline folded pprof summary)

# time_reader READER RECORDING PREFIX
time_reader() {
    case $1 in
    diff) timed "$3" sect diff "$2" "$2" ;;
    folded | pprof) timed "$3" sect export "$2" --format "$1" -o - ;;
    *) timed "$3" sect "$1" "$2" ;;
    esac
}

# lengthened NAME SAMPLES: a recording of at least that many, from copies of those in 'original'.
lengthened() {
    mkdir "$1"
    cp original/{run,names} "$1"
    "$PROGRAMS/lengthen" $(($2 / $(sample_count original) + 1)) original/*.process "$1/1.process"
}

prepare_lengths() {
    prepare_sqlite3
    run_sqlite3 quietly sect record -F 10000 --interval 1ms -o original -- >/dev/null
    lengthened short 1000000
    lengthened long $((10 * $(sample_count short)))
}

row_growth() {
    once prepare_lengths
    local reader samples
    samples=$(sample_count long)
    for reader in "${READERS[@]}"; do
        time_reader "$reader" short "${reader}_short"
        time_reader "$reader" long "${reader}_long"
    done
    title "Peak memory for $samples samples, over that for a tenth"
    for reader in "${READERS[@]}"; do
        show "$reader" x "${reader}_long_peak / ${reader}_short_peak" '<=' 1.2
    done
    show 'report, in all' MB 'report_long_peak / 1e6'
    title 'Samples read in a CPU-second, where stacks repeat'
    for reader in "${READERS[@]}"; do
        local count=$samples
        [ "$reader" != diff ] || count=$((2 * samples))
        show "$reader" million "$count / ${reader}_long_cpu / 1e6" '>=' 10
    done
}

# Where only the timer samples, a million would take an hour, so the runs are limited. The figures
# are then scaled up from fewer samples, and the title says how many.
prepare_compilations() {
    local most_runs=32
    prepare_cc1plus
    run_cc1plus quietly sect record -F 25000 -o once --
    local runs=$((1000000 / $(sample_count once) + 1))
    seq $((runs < most_runs ? runs : most_runs)) >runs
    run_cc1plus quietly sect record -F 25000 -o compilations -- xargs -a runs -P "$(nproc)" -I {}
}

row_cc1plus() {
    once prepare_compilations
    local reader samples
    samples=$(sample_count compilations)
    for reader in "${READERS[@]}"; do
        time_reader "$reader" compilations "${reader}_cc1plus"
    done
    title "CPU time a million, for $samples samples of cc1plus"
    for reader in "${READERS[@]}"; do
        local count=$samples
        [ "$reader" != diff ] || count=$((2 * samples))
        show "$reader" s "${reader}_cc1plus_cpu / $count * 1e6" '<=' 1
    done
    show 'peak memory of report' MB 'report_cc1plus_peak / 1e6'
}

row_job() {
    # shellcheck source=bench/groups/cluster.sh
    . "$SOURCE/bench/groups/cluster.sh"
    once prepare_job
    local reader
    for reader in "${READERS[@]}"; do
        time_reader "$reader" job "${reader}_job"
    done
    title "Peak memory for $(sample_count job) samples in $RANKS ranks"
    for reader in "${READERS[@]}"; do
        show "$reader" MB "${reader}_job_peak / 1e6" '<=' 150
    done
}
