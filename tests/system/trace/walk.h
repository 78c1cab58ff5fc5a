/* Reads the trace 't' in the test's directory, and checks on the way what holds of every trace. */
#pragma once

#include <stdio.h>

#include "analysis/trace/trace.h"
#include "config.h"
#include "support/command.h"

/* Starts a command that runs one of Valgrind's own tools as the tracer is run. */
#define VALGRIND                                                                                   \
    VALGRIND_LAUNCHER " --vex-guest-chase=no --px-default=allregs-at-each-insn "                   \
                      "--px-file-backed=allregs-at-each-insn "

typedef struct {
    trace_reader *reader;
    const trace_process *process;
    const trace_event *event;
    size_t execution; /* These three are set for an access. */
    const trace_access *access;
    uint64_t address;
    FILE *story;
} step;

typedef struct {
    void (*on_event)(const step *now);
    void (*on_access)(const step *now); /* Not for a lane that is off. */
    const char *warning;                /* Part of the warning that the trace must have. */
} visitor;

/* Visits every process in order, and gives what the visitor wrote to `story`. Each block must
 * begin where the one before went, and the totals must be those of the accesses. */
const char *walk(visitor visit);

trace *open_trace(void);
