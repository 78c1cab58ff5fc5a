# For scripts/layers. Given the C files of src/, it names each line that breaks a rule, and prints
# "USED USER" for each include between folders of analysis/.
BEGIN {
    may_use["base"] = ""
    may_use["output"] = may_use["perf"] = may_use["format"] = "base"
    may_use["session"] = may_use["capture"] = "base format"
    may_use["agent"] = "base perf format session capture"
    may_use["analysis"] = "base output perf format session"
    may_use["tracer"] = may_use["synth"] = "base output perf format session analysis"
    may_use["cli"] = "base output perf format session analysis tracer synth"

    # The agent, the tool and an emitted load have no caller to tell. Nor has running out of memory,
    # and "-o -" means stdout.
    may_print = "^(cli/|agent/|tracer/tool/|synth/runtime/standalone|(base/memory|output/output_file)\\.c$)"
    prints = "(^|[^[:alnum:]_.>])((v?printf|puts|putchar|perror)\\(|std(out|err)([^[:alnum:]_]|$))"
}

function refuse(reason) {
    printf "src/%s:%d: %s\n", FILENAME, FNR, reason >"/dev/stderr"
    failed = 1
}

# "symbols" for analysis/symbols/plt.c, and "run_directory" for analysis/run_directory.h.
function subject(parts) {
    sub(/\.[ch]$/, "", parts[2])
    return parts[2]
}

FNR == 1 {
    split(FILENAME, own, "/")
    if (!(own[1] in may_use))
        refuse("give " own[1] " a place in scripts/layers.awk")
}

/^#include "/ && split(substr($2, 2, length($2) - 2), used, "/") > 1 {
    if (used[1] != own[1] && (own[1] in may_use) && !index(" " may_use[own[1]] " ", " " used[1] " "))
        refuse(own[1] " must not use " used[1])
    else if (used[1] == "analysis" && own[1] == "analysis")
        print subject(used), subject(own)
}

FILENAME !~ may_print && !/^ *(\/\*|\* )/ {
    gsub(/"([^"\\]|\\.)*"|\/\*.*/, "")
    if ($0 ~ prints)
        refuse("only cli prints: return a failure, or take a FILE")
}

END { exit failed }
