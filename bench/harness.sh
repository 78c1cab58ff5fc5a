# shellcheck shell=bash
# What a row of scripts/bench is written with.
#
# A group is one file, bench/groups/GROUP.sh, and each function row_NAME() in it is a row. A row
# collects series of numbers, one number a round, and shows figures that follow from them:
#
#   row_speed() {
#       title 'Sorting a million lines'
#       offer peer othersort --version
#       for _ in $(rounds); do
#           timed ours sect sort lines.txt
#           timed peer othersort lines.txt
#       done
#       show 'sect' ms 'ours_cpu * 1000'
#       show 'sect / othersort' x 'ours_cpu / peer_cpu' '<=' 0.5
#   }
#
# Rows run under `set -e`, in an empty directory that their group shares, as it does its series.
# `sect` is on PATH. $AGENT is libsect.so, and $PROGRAMS holds what make built from bench/programs/.

AGENT=$BUILD/lib/libsect.so
PROGRAMS=$BUILD/bench
export AGENT PROGRAMS PATH=$BUILD/bin:$PATH
# shellcheck source=bench/workloads.sh
. "$SOURCE/bench/workloads.sh"

# rounds [LIMIT]: a word for each round. The limit is for figures that are slow to take, or steady.
rounds() {
    seq "$((${1:-ROUNDS} < ROUNDS ? ${1:-ROUNDS} : ROUNDS))"
}

# once COMMAND...: runs it unless a row of this group already has.
once() {
    grep -qxsF "$*" .done && return
    "$@"
    echo "$*" >>.done
}

# absent PEER REASON: the series PEER and PEER_* are not taken, and their figures give the reason.
absent() {
    echo "$2" >".absent/$1"
}

# offer PEER COMMAND...: the peer is absent unless this command works.
offer() {
    "${@:2}" >/dev/null 2>.log || absent "$1" "$(grep -v '^Error:$' .log | grep -m 1 . || echo "$2 fails")"
}

# is_present SERIES
is_present() {
    ! reason_for "$1" >/dev/null
}

reason_for() {
    local name=$1
    until cat ".absent/$name" 2>/dev/null; do
        [[ $name == *_* ]] || return 1
        name=${name%_*}
    done
}

# quietly COMMAND...: shows its stderr only if it fails.
quietly() {
    "$@" 2>.log && return
    echo "bench: '$*' failed:" >&2
    tail -5 .log >&2
    return 1
}

# put SERIES NUMBER
put() {
    [[ ${2:-} =~ ^-?[0-9.]+(e[-+]?[0-9]+)?$ ]] || { echo "bench: $1 is '${2:-}'" >&2 && return 1; }
    echo "$2" >>".series/$1"
}

# put_all PREFIX FILE: each line 'NAME NUMBER' of the file goes to the series PREFIX_NAME.
put_all() {
    local name number
    while read -r name number; do
        put "$1_$name" "$number"
    done <"$2"
}

# take PREFIX COMMAND...: the same, for a command that prints such lines.
take() {
    is_present "$1" || return 0
    quietly "${@:2}" >.taken
    put_all "$1" .taken
}

# timed PREFIX PROGRAM...: adds to PREFIX_wall and PREFIX_cpu, in seconds, and PREFIX_peak, in bytes.
# CPU time is that of every process that the program starts; the peak is that of the largest.
timed() {
    is_present "$1" || return 0
    quietly "$PROGRAMS/usage" .taken "${@:2}" >/dev/null
    put_all "$1" .taken
}

# on_one_cpu SERIES WORKLOAD LAUNCHER...: runs in the background, and times the program alone.
on_one_cpu() {
    "run_$2" taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" "${@:3}" "$PROGRAMS/usage" "$1.used" >/dev/null &
}

print_line() {
    printf '| %-58s | %12s | %-20s | %-10s | %-7s |\n' "$@"
}

print_header() {
    print_line What Median Interval Target Verdict
    print_line --- ---: --- --- ---
}

title() {
    print_line "**$1**" '' '' '' ''
}

# show LABEL UNIT FORMULA ['<=' | '>=' TARGET]: the formula is arithmetic over series, in awk. It is
# worked out for each round, so a ratio compares runs that were next to each other in time.
show() {
    local series reason files=() inputs='' figure cells
    while read -r series; do
        if reason=$(reason_for "$series"); then
            print_line "$1" absent "${reason//|/ }" "${4:+$4 $5 $2}" ''
            return
        fi
        files+=(".series/$series")
        inputs+="$series = \$${#files[@]}; "
    done < <(grep -oE '\b[a-z][a-z0-9_]*\(?' <<<"$3" | grep -v '($' | sort -u)
    figure=$(paste "${files[@]}" | awk "NF == ${#files[@]} { $inputs printf \"%.9g\\n\", ($3) }" | sort -g |
        awk -v unit="$2" -v relation="${4:-}" -v target="${5:-}" -f "$SOURCE/bench/figure.awk")
    mapfile -t cells <<<"$figure"
    print_line "$1" "${cells[0]}" "${cells[1]:-}" "${cells[2]:-}" "${cells[3]:-}"
}

# run_row GROUP/ROW SCRATCH: for scripts/bench.
run_row() {
    set -euo pipefail
    shopt -s inherit_errexit
    cd "$2/${1%/*}"
    mkdir -p .series .absent
    # shellcheck source=/dev/null
    . "$SOURCE/bench/groups/${1%/*}.sh"
    "row_${1#*/}"
}
