# shellcheck shell=bash
# The engine of sect-paths: its suffix array beside libdivsufsort's, and how its time grows.

prepare_inputs() {
    find /usr/include -name '*.h' -print0 | sort -z | xargs -0 cat >headers
    local name
    for name in bzip2 sqlite3; do
        "prepare_$name"
    done
    truncate --size 300000 numbers.txt
    sed -i 's/i < 300000/i < 10000/' queries.sql
    for name in bzip2 sqlite3; do
        "run_$name" quietly sect trace -q -o "$name" -- >/dev/null
    done
}

row_suffix_array() {
    title 'Sorting the suffixes of up to 20 million symbols, on one core'
    once prepare_inputs
    local name target
    for name in bzip2 sqlite3 headers; do
        offer "$name" "$PROGRAMS/sort_suffixes" "$name" 1000
        for _ in $(rounds 5); do
            take "$name" "$PROGRAMS/sort_suffixes" "$name" 20000000
        done
        show "$name: time for each symbol" ns "1e9 * ${name}_ours / ${name}_symbols"
        target=2.5
        [ "$name" != headers ] || target=1.5
        show "$name: speed, to libdivsufsort's" x "${name}_peer / ${name}_ours" '>=' "$target"
    done
}

# write_tokens SHAPE COUNT
write_tokens() {
    awk -v shape="$1" -v count="$2" 'BEGIN {
        golden = (1 + sqrt(5)) / 2
        for (i = 0; i < count; i++)
            if (shape == "equal") print "a"
            else if (shape == "fibonacci") print int((i + 2) * golden) - int((i + 1) * golden)
            else print step = i % 8 ? step + 1 : int(rand() * rand() * 50) * 8
    }' >"$1.$2"
}

row_growth() {
    title 'sect-paths hot on 2 and 20 million tokens'
    local shape
    for shape in phrases equal fibonacci; do
        write_tokens "$shape" 2000000
        write_tokens "$shape" 20000000
        for _ in $(rounds 5); do
            timed "${shape}_small" sect-paths hot "$shape.2000000"
            timed "${shape}_large" sect-paths hot "$shape.20000000"
        done
        show "$shape: time for ten times the input" x "${shape}_large_cpu / ${shape}_small_cpu" '<=' 13
        show "$shape: peak memory for each token" bytes "${shape}_large_peak / 20000000" '<=' 16
    done
}
