# shellcheck shell=bash
# Whether stacks are whole and right, in real libraries and runtimes. The programs of bench/corpus/
# give in_library() 75% of their CPU time and on_its_own() the rest, in short turns.

CORPUS=$SOURCE/bench/corpus
RATE=1999

# judge CALLER: reads folded stacks. A stack is whole if it starts at an entry point and has no gap. It
# is wrong if it has both known callers or one twice, or is whole and in a library under neither.
# The caller's share leaves out the threads of Go's runtime.
judge() {
    awk -v caller="$1" '
        { weight = $NF; all += weight; ours = gsub(/in_library_?[; ]/, "&"); own = gsub(/on_its_own_?[; ]/, "&") }
        { is_whole = /^(_start|_dl_start_user|_*clone3?|runtime\.(goexit|mcall|morestack|mstart|rt0_go))[^;]*;/ && !/\(gap\)/ }
        is_whole { whole += weight }
        is_whole && /^runtime\./ && !/main\.main/ { in_runtime += weight }
        $0 ~ caller { called += weight }
        ours + own > 1 || (is_whole && !ours && /;(use_|main\._Cfunc_spin|__gmp|EVP_Enc|x264_|cblas_|matmul)/) { wrong += weight }
        END { print "whole", 100 * whole / all; print "wrong", 100 * wrong / all; print "caller", 100 * called / (all - in_runtime) }'
}

sect_stacks() {
    rm -rf rec
    "${@:2}" sect record -q -F $RATE -o rec -- >/dev/null
    sect export rec --format folded -o /dev/stdout | grep -v '^(not sampled\|^(start-up' | judge "$1"
}

perf_stacks() {
    "${@:2}" perf record --quiet --no-buildid-cache --no-bpf-event -e task-clock:u -F $RATE \
        --user-callchains --call-graph dwarf -- >/dev/null
    perf script --no-inline -F ip,sym |
        awk 'NF { stack = $2 (stack ? ";" stack : "") } !NF && stack { print stack, 1; stack = "" }' | judge "$1"
}

# compare NAME CALLER SHARE: runs run_NAME, which takes a launcher.
compare() {
    offer "perf_$1" perf record --quiet -e task-clock:u --call-graph dwarf true
    for _ in $(rounds 1); do
        take "sect_$1" sect_stacks "$2" "run_$1"
        take "perf_$1" perf_stacks "$2" "run_$1"
    done
    show 'whole stacks' % "sect_$1_whole" '>=' 99
    show 'whole stacks, perf with DWARF' % "perf_$1_whole"
    [ "$3" = 100 ] || show 'wrong stacks' % "sect_$1_wrong" '<=' 0
    show "a caller that has $3%" % "sect_$1_caller"
    show 'the same caller, perf with DWARF' % "perf_$1_caller"
}

# library NAME TITLE
library() {
    title "$2"
    once "${CC:-cc}" -O2 -g "$CORPUS/libraries.c" -lgmp -lopenblas -lcrypto -lx264 -o libraries
    compare "$1" in_library 75
}

run_gmp() { "$@" ./libraries gmp 1; }
run_openblas() { OPENBLAS_NUM_THREADS=1 "$@" ./libraries openblas 1; }
run_openssl() { "$@" ./libraries openssl 1; }
run_x264() { "$@" ./libraries x264 1; }
run_go() { "$@" ./cgo 1; }
run_rust() { "$@" ./sorts 1; }
run_fortran() { "$@" ./regions; }
run_python() { "$@" /usr/bin/python3 words.py; }

row_gmp() { library gmp GMP; }
row_openblas() { library openblas OpenBLAS; }
row_openssl() { library openssl OpenSSL; }
row_x264() { library x264 x264; }

row_go() {
    title 'Go with cgo'
    GOCACHE=$PWD/cache GOPROXY=off go build "$CORPUS/cgo.go"
    compare go in_library 75
}

row_rust() {
    title Rust
    rustc -O -g "$CORPUS/sorts.rs"
    compare rust in_library 75
}

row_fortran() {
    title 'gfortran with OpenMP'
    gfortran -O2 -g -fno-inline -fopenmp "$CORPUS/regions.f90" -o regions
    compare fortran in_library 75
}

row_python() {
    title python3
    cat >words.py <<END
import json, re
for i in range(40000):
    json.loads(json.dumps([re.sub("a+", str(i), "caab" * 9), sorted(range(30), key=lambda x: -x)]))
END
    compare python Py_BytesMain 100
}

row_cc1plus() {
    title cc1plus
    once prepare_cc1plus
    compare cc1plus '__libc_start_main' 100
}
