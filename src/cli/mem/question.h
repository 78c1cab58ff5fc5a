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
} question_options;

#define QUESTION_DEFAULTS ((question_options){.output = OUTPUT_DEFAULTS})

/* Both functions get the command's own options. */
typedef struct {
    const command_syntax *syntax;
    /* Checks and completes them, and says what is to be named. A failure is wrong usage. */
    bool (*prepare)(void *options, trace_naming *naming, failure *why);
    /* Works out the result and prints it. */
    bool (*answer)(const void *options, trace_input *opened, failure *why);
} question;

/* Parses the flags, opens the trace, and gives the status to exit with. */
int question_ask(const question *asked, int argc, char **argv, question_options *options);

/* How the JSON of an answer begins, if it simulates caches. It takes over `totals`. */
json_t *question_json_head(const trace_input *opened, const cache_setup *caches, json_t *totals);

/* Why a binary gave no names, if one has changed or is damaged; or NULL. */
const char *question_lost_names(const trace_input *opened);

/* Ends an answer in text with "Next: sect-mem COMMAND TRACE", then `flags` unless it is NULL, and
 * then the flags that chose the caches, the part of the trace and its names. So the next answer is
 * about the same misses. */
void question_print_next(const char *command, const char *flags, const trace_input *opened,
                         const question_options *options);
