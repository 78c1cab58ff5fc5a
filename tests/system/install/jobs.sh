#!/bin/sh
# jobs.sh [CC_FLAG...]: does each of sect's jobs with the sect on PATH, in a new folder, as a user
# other than root. The program's source is app.c in the current folder.
set -eu
if [ "$(id -u)" = 0 ]; then
    chmod 1777 .
    exec setpriv --reuid=65534 --regid=65534 --clear-groups sh "$0" "$@"
fi

# expect TEXT COMMAND...
expect() {
    text=$1
    shift
    "$@" >output
    grep -qF -- "$text" output || { echo "no '$text' from $*:" && head -n 40 output && exit 1; } >&2
}

cd "$(mktemp -d -p "$PWD")"
export HOME="$PWD" XDG_CACHE_HOME="$PWD"
cc -O1 -g "$@" ../app.c -o app

sect record -q -o app.sect ./app 100000
expect '"name": "fill"' sect report app.sect --json
expect '"name": "filling"' sect report app.sect --by phase --json
expect '"points"' sect timeline app.sect --json
expect 'class="recording"' sect view app.sect -o -
expect '"kind": "sampled"' sect paths hot app.sect --json

sect synth fit app.sect --static --meter os -o model.json >output
sect synth run -q model.json
sect synth emit model.json -o load.c
cc -O2 -pthread load.c -o load
./load

if [ -e "$(dirname "$(realpath "$(command -v sect)")")/../libexec/sect" ]; then
    sect trace -o app.trace ./app 10
    expect '"writes": 40960' sect mem report app.trace --variable table --json
    expect fill sect paths hot app.trace --json
fi
echo 'all jobs are done'
