# shellcheck shell=bash
# What recording costs, and reading the recording. docs/performance.md gives the methods.

row_markers() {
    title 'A begin/end marker pair'
    for _ in $(rounds); do
        rm -rf rec
        take attached sect record -q -o rec -- "$PROGRAMS/marker_pairs"
        take detached "$PROGRAMS/marker_pairs"
    done
    show 'sect attached' ns attached_ns '<=' 100
    show 'sect absent' ns detached_ns '<=' 2
}
