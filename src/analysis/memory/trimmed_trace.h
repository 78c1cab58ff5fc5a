/* A trace's code as some rules show it: what trimmed_stacks.h is to a recording. An instruction
 * that is not shown is charged to the innermost open call that is. */
#pragma once

#include "analysis/profile/own_code.h"
#include "analysis/trace/trace.h"

typedef struct trimmed_trace trimmed_trace;

typedef struct {
    const symbols_location *location; /* The frames that are shown, or else a stand-in. */
    const char *path;                 /* Of its module, or NULL. */
    uint64_t address;                 /* An ELF address; 0 for a stand-in. */
} shown_code;

static inline bool shown_code_is_hidden(const shown_code *code)
{
    return code->location->frames->function->is_stand_in;
}

/* Takes a pass over the trace, since a verdict depends on all the code that ran. */
trimmed_trace *trimmed_trace_new(const trace *whole, symbols *names, const frame_rules *rules);

/* Accepts NULL. */
void trimmed_trace_free(trimmed_trace *trimmed);

/* The result lasts as long as `trimmed`. */
const shown_code *trimmed_trace_code(trimmed_trace *trimmed, const trace_process *process,
                                     trace_place place);

/* Follows a process's stacks with a reader of its own, until the next such call. */
void trimmed_trace_follow(trimmed_trace *trimmed, size_t process);

/* Call it once for each batch of that process. Gives, for each execution, the innermost open call
 * that is shown, or NULL; valid until the next call. */
const shown_code *const *trimmed_trace_next_callers(trimmed_trace *trimmed);

/* A note that says what was taken as own code; NULL unless the rules ask for that. Accepts NULL. */
const char *trimmed_trace_describe(const trimmed_trace *trimmed, arena *memory);

/* The first pattern of the rules that matched none of the code so far, or NULL. Accepts NULL. */
const char *trimmed_trace_idle_pattern(const trimmed_trace *trimmed);
