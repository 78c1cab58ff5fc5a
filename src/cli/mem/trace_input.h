/* The trace that a command reads, with the names of its code and of its data. */
#pragma once

#include "analysis/variables/variables.h"
#include "cli/input.h"

typedef struct {
    lookup_options lookup;
    flag_list types;
    const char *process;
} trace_input_options;

/* Rows for a table of flags. `at` is the offset of a trace_input_options. */
/* clang-format off */
#define TRACE_INPUT_FLAGS(at)                                                                      \
    {"process", 0, FLAG_TEXT, (at) + offsetof(trace_input_options, process), "PID|NAME",           \
     "only these processes"},                                                                      \
    {"type", 0, FLAG_LIST, (at) + offsetof(trace_input_options, types), "FILE:LINE=TYPE",          \
     "the type that a line allocates; may be repeated"},                                           \
    LOOKUP_FLAGS((at) + offsetof(trace_input_options, lookup))
/* clang-format on */

typedef struct {
    trace_input_options *options;
    char *newest; /* The trace's directory, when it was not named. */
    trace *whole;
    ARRAY(size_t) processes; /* Those that were chosen. */
    symbols *names;
    variables *data;
} trace_input;

/* Gives an exit status, and has said why if that is not 0. With a NULL `operand`, takes the newest
 * trace here and says which. Close it either way: that frees the options' lists too. */
int trace_input_open(trace_input *opened, const char *operand, trace_input_options *options,
                     bool wants_fields);
void trace_input_close(trace_input *opened);

/* Closes a reader, and warns if damage ended it early. */
void trace_input_close_reader(trace_reader *reader);

/* Prints the warnings of the trace and of the names looked up so far. */
void trace_input_print_warnings(const trace_input *opened);
