# shellcheck shell=bash
# How long sect-mem takes to answer from a trace, beside Cachegrind's run of the program.

# Debian's 'valgrind' is a script that changes the program's environment.
VALGRIND=$(command -v valgrind.bin || echo valgrind)

run_matrix() {
    "$@" "$PROGRAMS/matrix_product" 1
}

run_swarm() {
    "$@" "$PROGRAMS/swarm" 60
}

# memory_row WORKLOAD
memory_row() {
    once prepare_small_inputs
    local name=$1
    offer "${name}_cachegrind" "$VALGRIND" --version
    "run_$name" quietly sect trace -q -o "$name.trace" -- >/dev/null
    for _ in $(rounds); do
        "run_$name" timed "${name}_cachegrind" "$VALGRIND" --tool=cachegrind --cache-sim=yes \
            --cachegrind-out-file=/dev/null
        timed "${name}_report" sect-mem report "$name.trace" --by variable
        timed "${name}_search" sect-mem what-if "$name.trace"
    done
    show 'report --by variable, wall time / Cachegrind' x "${name}_report_wall / ${name}_cachegrind_wall" '<=' 0.6
    show 'its CPU time, on both cores / Cachegrind' x "${name}_report_cpu / ${name}_cachegrind_cpu"
    show 'what-if, wall time / the report' x "${name}_search_wall / ${name}_report_wall" '<=' 3
    show 'its CPU time / the report' x "${name}_search_cpu / ${name}_report_cpu"
}

row_matrix() {
    title 'A product of 300 x 300 matrices'
    memory_row matrix
}

row_bzip2() {
    title 'bzip2 -9 on 900 kB'
    memory_row bzip2
}

row_sqlite3() {
    title 'sqlite3 on 30,000 rows'
    memory_row sqlite3
}

row_swarm() {
    title 'Structs, a list and a grid, each badly laid out'
    memory_row swarm
}
