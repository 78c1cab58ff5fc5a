# shellcheck shell=bash
# Writing a large page, and using it in headless Chromium. bench/results/explorer.md has the method.

record_threads() {
    rm -rf "$1"
    quietly sect record -F 25000 --interval 1ms -o "$1" -- "$PROGRAMS/deep_threads" 64 "$2"
}

prepare_million() {
    (cd "$SOURCE" && . scripts/packages && require_packages explorer browser && require_node_tools)
    record_threads trial 200
    record_threads million $((200 * 1020000 / $(sample_count trial)))
}

# measure_page RECORDING
measure_page() {
    for _ in $(rounds); do
        timed "$1_write" sect view "$1" -o "$1.html"
        put "$1_bytes" "$(stat --format=%s "$1.html")"
        take "$1" node "$SOURCE/bench/explorer.js" "$1.html"
    done
}

row_million() {
    once prepare_million
    measure_page million
    title "$(sample_count million) samples over 64 threads"
    show 'size of the page' MB 'million_bytes / 1e6' '<=' 10
    show 'writing it' s million_write_wall '<=' 1.5
    show 'writing it, in CPU time' s million_write_cpu
    show 'first drawn' s 'million_first_wall / 1000' '<=' 1.5
    show "first drawn, in CPU time of the tab's process" s 'million_first_cpu / 1000'
    show 'a zoom redrawn' ms million_zoom_wall '<=' 50
    show 'a zoom redrawn, in CPU time' ms million_zoom_cpu
    show 'a selection redrawn' ms million_select_wall '<=' 50
    show 'a selection redrawn, in CPU time' ms million_select_cpu
}

row_tenfold() {
    once prepare_million
    mkdir tenfold
    cp million/{run,names} tenfold
    for copy in {1..10}; do
        cp million/*.process "tenfold/$copy.process"
    done
    measure_page tenfold
    title 'Ten copies of that process'
    show 'size of the page' MB 'tenfold_bytes / 1e6'
    show 'writing it' s tenfold_write_wall
    show 'first drawn' s 'tenfold_first_wall / 1000'
    show 'a zoom redrawn' ms tenfold_zoom_wall
    show 'a selection redrawn' ms tenfold_select_wall
    show 'notices that its samples were thinned' '' tenfold_thinned '>=' 1
}
