# For scripts/layers. Given the C files of src/, it names each line that breaks a rule of
# docs/architecture.md.
BEGIN {
    # What each folder may include, besides itself.
    may_use["base"] = may_use["tracer"] = may_use["synth/runtime"] = ""
    may_use["output"] = may_use["perf"] = may_use["format"] = "base"
    may_use["heap"] = "base format session"
    may_use["session"] = may_use["symbols"] = may_use["tracer/tool"] = "base format"
    may_use["capture"] = "base perf format session"
    may_use["agent"] = may_use["observer"] = "base perf format session capture"
    may_use["tracer/packer"] = "base format session symbols"
    may_use["analysis"] = "base output perf format session symbols"
    may_use["synth"] = may_use["analysis"] " analysis synth/runtime"
    may_use["cli"] = may_use["synth"] " synth capture observer tracer/packer"

    # A folder of analysis/ may include only those of lower layers.
    layer["cache"] = layer["run_directory"] = 1
    layer["recording"] = layer["trace"] = 2
    layer["profile"] = layer["variables"] = 3
    layer["timeline"] = layer["annotate"] = layer["memory"] = 4
    layer["data"] = layer["export"] = layer["paths"] = layer["diff"] = 5
    layer["page"] = 6

    # What runs inside the profiled program, and the parts of base that are safe there.
    allocation_free = "base/(clock|failure|hash|macros|order|system_call|system_clock|text|units)\\."
    guest = "^((agent|heap|capture|perf|format|session|tracer/tool)/|" allocation_free ")"

    # The agent, the tool and an emitted load have no caller to tell. Nor has running out of memory.
    may_print = "^(output/|agent/|tracer/tool/|synth/runtime/standalone|base/memory\\.c$)"
    word = "(^|[^[:alnum:]_.>])"
    writes = word "(v?[fd]?printf|f?puts|f?putc|putchar|fwrite|perror|json_dumpf|json_dumpfd)(_unlocked)?\\("
    prints = word "((v?printf|puts|putchar|perror|(json|csv)_(print|begin)_[a-z]+)(_unlocked)?\\(|" \
        "std(out|err)([^[:alnum:]_]|$))"
}

function refuse(reason) {
    printf "src/%s:%d: %s\n", FILENAME, FNR, reason >"/dev/stderr"
    failed = 1
}

# The entry of may_use that a path falls under.
function folder(path, parts) {
    split(path, parts, "/")
    return (parts[1] "/" parts[2]) in may_use ? parts[1] "/" parts[2] : parts[1]
}

# "cache" for analysis/cache/shape.c, and "run_directory" for analysis/run_directory.h.
function subject(path, parts) {
    split(path, parts, "[/.]")
    return parts[2]
}

function check_include(path, used) {
    used = folder(path)
    if (used != own && !index(" " may_use[own] " ", " " used " "))
        refuse(own " must not use " used)
    else if (used == "base" && FILENAME ~ guest && path !~ allocation_free)
        refuse("this runs inside the profiled program, and " path " is not listed as allocation-free")
    else if (path == "output/print.h" && own != "cli" && own != "output")
        refuse("only cli prints: return a failure, or take a FILE")
    else if (used == "analysis" && own == "analysis" && subject(path) != subject(FILENAME) &&
             !((subject(path) in layer) && layer[subject(path)] < layer[subject(FILENAME)]))
        refuse(subject(FILENAME) " must not use " subject(path) ", which is not in a lower layer")
}

FNR == 1 {
    own = folder(FILENAME)
    is_placed = (own in may_use) && (own != "analysis" || (subject(FILENAME) in layer))
    if (!is_placed)
        refuse("give this folder a place in scripts/layers.awk")
}

is_placed && /^#include "[^"]*\// {
    split($0, quoted, "\"")
    check_include(quoted[2])
}

FILENAME !~ may_print && !/^ *(\/\*|\* )/ {
    gsub(/"([^"\\]|\\.)*"|\/\*.*/, "")
    if (own == "cli" && $0 ~ writes)
        refuse("print through output/print.h, output/json.h or output/csv.h")
    else if (own != "cli" && $0 ~ prints)
        refuse("only cli prints: return a failure, or take a FILE")
}

END { exit failed }
