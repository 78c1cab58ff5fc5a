# shellcheck shell=bash
# What tracing costs, beside Valgrind's own tools, and how fast a trace is read.

# Debian's 'valgrind' is a script that changes the program's environment.
VALGRIND=$(command -v valgrind.bin || echo valgrind)

run_matrix() {
    "$@" "$PROGRAMS/matrix_product" 1
}

# trace_row WORKLOAD
trace_row() {
    once prepare_small_inputs
    local name=$1 peer
    for peer in cachegrind dhat lackey; do
        offer "${name}_$peer" "$VALGRIND" --version
    done
    for _ in $(rounds); do
        rm -rf trace
        "run_$name" timed "${name}_native"
        "run_$name" timed "${name}_sect" sect trace -q -o trace --
        "run_$name" timed "${name}_cachegrind" "$VALGRIND" --tool=cachegrind --cache-sim=yes \
            --cachegrind-out-file=/dev/null
        "run_$name" timed "${name}_dhat" "$VALGRIND" --tool=dhat --dhat-out-file=/dev/null
        "run_$name" timed "${name}_lackey" "$VALGRIND" --tool=lackey --basic-counts=no --detailed-counts=yes
        take "${name}_read" "$PROGRAMS/read_trace" trace
    done
    show 'wall time / Cachegrind' x "${name}_sect_wall / ${name}_cachegrind_wall" '<=' 0.8
    show 'CPU time, on both cores / Cachegrind' x "${name}_sect_cpu / ${name}_cachegrind_cpu"
    show 'wall time / DHAT' x "${name}_sect_wall / ${name}_dhat_wall"
    show 'wall time / Lackey, which only counts' x "${name}_sect_wall / ${name}_lackey_wall"
    show 'wall time / the program alone' x "${name}_sect_wall / ${name}_native_wall"
    show 'size of an access, with its blocks' bytes "${name}_read_bytes / ${name}_read_accesses" '<=' 0.5
    show 'accesses read in a CPU-second' million "${name}_read_accesses / ${name}_read_cpu / 1e6" '>=' 100
}

row_matrix() {
    title 'A product of 300 x 300 matrices'
    trace_row matrix
}

row_bzip2() {
    title 'bzip2 -9 on 900 kB'
    trace_row bzip2
}

row_sqlite3() {
    title 'sqlite3 on 30,000 rows'
    trace_row sqlite3
}

row_length() {
    title 'Reading a trace ten times as long'
    quietly sect trace -q -o short "$PROGRAMS/matrix_product" 1 >/dev/null
    quietly sect trace -q -o long "$PROGRAMS/matrix_product" 10 >/dev/null
    for _ in $(rounds); do
        take short "$PROGRAMS/read_trace" short
        take long "$PROGRAMS/read_trace" long
        timed short_report sect-mem report short
        timed long_report sect-mem report long
    done
    show "the reader's peak memory" MiB 'long_peak / 1048576'
    show 'the same / that for the short trace' x 'long_peak / short_peak' '<=' 1.1
    show 'the same for sect-mem report' x 'long_report_peak / short_report_peak' '<=' 1.1
}

row_lackey_text() {
    title "Beside Lackey's own trace, on sqlite3 with no query"
    offer text "$VALGRIND" --version
    for _ in $(rounds); do
        rm -rf trace
        timed packed sect trace -q -o trace -- sqlite3 :memory: 'SELECT 1'
        timed text "$VALGRIND" --tool=lackey --trace-mem=yes --log-file=lackey.txt sqlite3 :memory: 'SELECT 1'
        put packed_bytes "$(cat trace/* | wc -c)"
        ! is_present text || put text_bytes "$(wc -c <lackey.txt)"
    done
    show 'wall time / Lackey' x 'packed_wall / text_wall'
    show 'size / Lackey' x 'packed_bytes / text_bytes'
}
