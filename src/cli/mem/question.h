/* What the commands of sect-mem do alike: each is a question about one trace. */
#pragma once

#include "cli/common/cache_flags.h"
#include "cli/common/output_flags.h"
#include "cli/common/trace_input.h"

/* The first field of each command's options. Start from QUESTION_DEFAULTS. */
typedef struct {
    output_options output;
    cache_options caches;
    trace_options trace;
    const char *operand;

    trace_input opened;
    table rows; /* The answer. */
    failure why;
} question;

#define QUESTION_DEFAULTS ((question){.output = OUTPUT_DEFAULTS})

/* Parses the flags into the options that start with `asked`, and checks the shared ones. */
void question_parse(question *asked, const command_syntax *syntax, int argc, char **argv);

bool question_open(question *asked, trace_naming naming);

/* Prints the trace's warnings and, in text, its command. Returns whether the answer is text. */
bool question_begin_answer(question *asked);

/* Prints `why` unless `done`, releases everything, and gives the status to exit with. */
int question_end(question *asked, bool done);

/* How the JSON of an answer begins, if it simulates caches. It takes over `totals`. */
json_t *question_json_head(const trace_input *opened, const cache_setup *caches, json_t *totals);

/* Ends an answer in text with "Next: sect-mem COMMAND TRACE", then `flags` unless it is NULL, and
 * then the flags that chose the caches, the part of the trace and its names. So the next answer is
 * about the same misses. */
void question_print_next(question *asked, const char *command, const char *flags);
