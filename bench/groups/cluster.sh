# shellcheck shell=bash
# Reading a job of 1,000 ranks. bench/results/cluster.md gives the method.

RANKS=1000
ORIGINALS=4
SAMPLES_EACH=10100

# record_rank NUMBER FREQUENCY: ten samples to an interval, as with the default settings, or the
# few more that the shortest interval has.
record_rank() {
    rm -rf "rank$1"
    run_sqlite3 quietly sect record -F "$2" --interval "$(($2 < 10000 ? 10000000 / $2 : 1000))us" -o "rank$1" -- >/dev/null
}

prepare_job() {
    prepare_sqlite3
    local frequency=10000 number count
    for number in $(seq $ORIGINALS); do
        record_rank "$number" $frequency
        while count=$(sample_count "rank$number") && ((count < SAMPLES_EACH || count > SAMPLES_EACH * 5 / 4)); do
            frequency=$((frequency * SAMPLES_EACH * 11 / 10 / count))
            record_rank "$number" $frequency
        done
    done
    "$PROGRAMS/clone_ranks" job $RANKS rank*/*.process
}

row_report() {
    once prepare_job
    timed report sect report job
    timed summary sect summary job
    title "$(sample_count job) samples in $RANKS ranks, cloned from $ORIGINALS real ones"
    show 'sect report, with the imbalance' s report_wall '<=' 10
    show 'its CPU time' s report_cpu
    show "the last rank's summary and report.txt" s summary_wall '<=' 10
    show 'their CPU time' s summary_cpu
}

row_page() {
    once prepare_job
    (cd "$SOURCE" && . scripts/packages && require_packages explorer browser && require_node_tools)
    timed write sect view job -o job.html
    put bytes "$(stat --format=%s job.html)"
    take page node "$SOURCE/bench/explorer.js" job.html
    title 'The page of that job'
    show 'writing it' s write_wall
    show 'its peak memory' MB 'write_peak / 1e6'
    show 'its size' MB 'bytes / 1e6'
    show 'first drawn' s 'page_first_wall / 1000' '<=' 2
    show "first drawn, in CPU time of the tab's process" s 'page_first_cpu / 1000'
    show 'a zoom redrawn' ms page_zoom_wall '<=' 50
    show 'a zoom redrawn, in CPU time' ms page_zoom_cpu
    show 'a selection redrawn' ms page_select_wall
}
