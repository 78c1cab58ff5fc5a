/* The trace that a command reads, and the flags that such commands share. */
#pragma once

#include <jansson.h>

#include "analysis/memory/memory_profile.h"
#include "cli/common/input.h"
#include "cli/common/progress.h"

/* Start from a zeroed one. */
typedef struct {
    const char *phase, *thread, *process, *function, *variable, *window;
    flag_list types;
    lookup_options lookup;
} trace_options;

/* Rows for a table of flags. `at` is the offset of a trace_options. */
/* clang-format off */
#define TRACE_FLAG(at, name, value_name, meaning)                                                  \
    {#name, 0, FLAG_TEXT, (at) + offsetof(trace_options, name), value_name, meaning}
#define TRACE_FILTER_FLAGS(at)                                                                     \
    TRACE_FLAG(at, phase, "PATH", "only this phase and those inside it"),                          \
    TRACE_FLAG(at, thread, "TID|NAME", "only these threads"),                                      \
    TRACE_FLAG(at, process, "PID|NAME", "only these processes"),                                   \
    TRACE_FLAG(at, function, "NAME", "only this function and its calls"),                          \
    TRACE_FLAG(at, variable, "NAME", "only this variable, or what this FILE:LINE allocates"),      \
    TRACE_FLAG(at, window, "FROM:TO", "only these instructions of each process, such as 10M:20M")
#define TRACE_TYPE_FLAG(at)                                                                        \
    {"type", 0, FLAG_MAPPINGS, (at) + offsetof(trace_options, types), "FILE:LINE=TYPE",            \
     "what that line allocates; may be repeated"}
#define TRACE_NAME_FLAGS(at)                                                                       \
    TRACE_TYPE_FLAG(at), LOOKUP_FLAGS((at) + offsetof(trace_options, lookup))
/* clang-format on */

/* Exits on wrong usage. */
void trace_input_check(const trace_options *options);

/* Sets the ends that "FROM:TO" gives. */
bool trace_input_parse_window(const char *typed, replay_filter *filter);

/* How much of the trace to name. Each level costs more than the one before. A filter on a variable
 * raises NAME_CODE to NAME_VARIABLES. */
typedef enum { NAME_CODE, NAME_VARIABLES, NAME_FIELDS } trace_naming;

/* What a view needs. */
static inline trace_naming trace_input_naming(memory_view view)
{
    return view == MEMORY_BY_FIELD        ? NAME_FIELDS
           : memory_view_is_of_data(view) ? NAME_VARIABLES
                                          : NAME_CODE;
}

typedef struct {
    const char *directory;
    char *newest;         /* The same, when it was not named. */
    replay_source source; /* It points at `line`, so do not copy this struct. */
    progress line;
    ARRAY(const char *) warnings; /* See trace_input_print_warnings(). */
    arena memory;
    bool shows_part; /* Set by a command whose own output says that the trace is partial. */
} trace_input;

/* With a NULL `operand`, takes the newest trace here and says which. `options` must have been
 * checked, and must outlive `opened`. Close it either way. */
bool trace_input_open(trace_input *opened, const char *operand, const trace_options *options,
                      trace_naming naming, failure *why);
void trace_input_close(trace_input *opened);

/* After the passes: clears the progress line, and sets `warnings`. */
void trace_input_gather_warnings(trace_input *opened);

/* The same, and prints them on stderr. So that no part is taken for the whole, it also says if the
 * trace is partial, unless `shows_part` is set. */
void trace_input_print_warnings(trace_input *opened);

/* Whether any filter is set. */
bool trace_input_is_filtered(const trace_input *opened);

/* "traced for N of its M instructions" if some of the run went by while tracing was off, or NULL.
 */
const char *trace_input_part(arena *memory, const trace_input *opened);

/* The first process's command, and how much of a partial trace was kept. Safe for a terminal. */
const char *trace_input_command(arena *memory, const trace_input *opened);

/* "trace", "command", "complete" and "warnings": how every JSON output of a trace begins. */
json_t *trace_input_json(const trace_input *opened);

/* Why a binary gave no names, if one has changed or is damaged; or NULL. */
const char *trace_input_lost_names(const trace_input *opened);
