/* Names the modules and addresses of one recording, each on first use. */
#pragma once

#include "analysis/recording/recording.h"
#include "symbols/symbols.h"

typedef struct {
    const recording *run;
    symbols *symbols;
    symbols_module **modules;           /* One for each of the recording's, or NULL so far. */
    const symbols_location **locations; /* The same. */
    const symbols_location *gap;        /* One for the gaps in the stacks of all processes. */
    const symbols_location *cpu_wait;   /* The same for their waits for a CPU. */
    struct trimmed_stacks *trimmed;     /* Or NULL; see trimmed_stacks.h. */
} code_names;

/* `directory` is the recording's, and `run` must outlive `names`. */
bool code_names_open(code_names *names, const recording *run, const char *directory,
                     const symbols_options *options, failure *why);
void code_names_close(code_names *names);

/* Goes on with another reading of the same directory, and keeps the binaries that are open. It
 * undoes any trimming, so the earlier reading must still be open. */
void code_names_move(code_names *names, const recording *run);

symbols_module *code_names_module(code_names *names, uint32_t module);
const symbols_location *code_names_location(code_names *names, uint32_t location);

/* The function whose code holds the address, whatever was inlined into it. */
static inline const symbols_function *code_names_outermost(const symbols_location *location)
{
    return location->frames[location->frame_count - 1].function;
}
