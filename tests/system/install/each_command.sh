# shellcheck shell=bash
# each_command sect: prints it and every command under it, as they are typed.
each_command() {
    echo "$*"
    for word in $("$@" --help | awk '/^Commands:/ { on = 1 } !NF { on = 0 } on && /^  [a-z]/ { print $1 }'); do
        [ "$word" = help ] || each_command "$@" "$word"
    done
}

# flags_of COMMAND...
flags_of() {
    "$@" --help | sed -n '/^Flags:/,/^$/p' | grep -oE '^ .{5}--[a-z0-9-]+' | cut -c 7-
}
