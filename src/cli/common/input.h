/* The recording that a command reads, and the flags that such commands share. */
#pragma once

#include <jansson.h>

#include "analysis/profile/profile.h"
#include "analysis/profile/trimmed_stacks.h"
#include "analysis/run_directory.h"
#include "cli/common/flags.h"

/* Where debug files and sources are, and which of a run's frames to show. */
typedef struct {
    flag_list debug_directories, source_maps;
    bool own;
    flag_list own_code, hidden;
} lookup_options;

/* Rows for a table of flags. `at` is the offset of a lookup_options, or of a profile_filter that
 * starts as PROFILE_EVERYTHING, or of that filter's `cost`. */
/* clang-format off */
#define LOOKUP_FLAGS(at)                                                                           \
    {"debug-dir", 0, FLAG_LIST, (at) + offsetof(lookup_options, debug_directories), "DIR",         \
     "look here too for debug files; may be repeated"},                                            \
    {"source-map", 0, FLAG_MAPPINGS, (at) + offsetof(lookup_options, source_maps), "OLD=NEW",      \
     "replace this start of source paths; may be repeated"}
#define OWN_FLAGS(at)                                                                              \
    {"own", 0, FLAG_SWITCH, (at) + offsetof(lookup_options, own), NULL,                            \
     "charge each cost to the innermost frame of your own code"},                                  \
    {"own-code", 0, FLAG_LIST, (at) + offsetof(lookup_options, own_code), "PATTERN",               \
     "the same, with these functions, files or modules as yours too"},                             \
    {"hide", 0, FLAG_LIST, (at) + offsetof(lookup_options, hidden), "PATTERN",                     \
     "charge these functions, files or modules to their callers"}

#define COST_FLAG(at)                                                                              \
    {"cost", 0, FLAG_CHOICE, at, COST_NAMES, "the cost of a recording to add up (default: cpu)"}

#define FILTER_FLAG(at, name, type, field, value_name, meaning)                                    \
    {name, 0, type, (at) + offsetof(profile_filter, field), value_name, meaning}
#define FILTER_FLAGS(at)                                                                           \
    FILTER_FLAG(at, "phase", FLAG_TEXT, phase, "PATH", "only this phase and those inside it"),     \
    FILTER_FLAG(at, "thread", FLAG_TEXT, thread, "TID|NAME", "only these threads"),                \
    FILTER_FLAG(at, "process", FLAG_TEXT, process, "PID|NAME", "only these processes"),            \
    FILTER_FLAG(at, "rank", FLAG_TEXT, rank, "LIST", "only these ranks of a job, such as 0-3,8"),  \
    FILTER_FLAG(at, "module", FLAG_TEXT, module, "NAME", "only this program's or library's code"), \
    FILTER_FLAG(at, "function", FLAG_TEXT, function, "NAME", "only this function and its calls"),  \
    FILTER_FLAG(at, "cpu", FLAG_COUNT, cpu, "N", "only what ran on this CPU"),                     \
    FILTER_FLAG(at, "from", FLAG_MOMENT, from_ns, "TIME", "only from 2s, or -5s from the end"),    \
    FILTER_FLAG(at, "to", FLAG_MOMENT, to_ns, "TIME", "only until then")
/* clang-format on */

/* Exits on wrong usage. */
void input_check_filter(const profile_filter *filter);

symbols_options input_symbols_options(const lookup_options *lookup, symbols_detail detail);

/* Whether inputs that are opened from now on may ask debuginfod servers. At first they may. */
void input_allow_downloads(bool allows);

frame_rules input_frame_rules(const lookup_options *lookup);

/* Exits if any of OWN_FLAGS was given for `what`, which is no recording: "a trace". */
void input_refuse_rules(const lookup_options *lookup, const char *what);

/* Takes the newest of that kind here, and says which. NULL if there is none; otherwise free it. */
char *input_take_newest(const run_kind *kind, failure *why);

typedef struct {
    const char *directory;
    char *newest; /* The same, when it was not named. */
    recording *run;
    code_names names;             /* Of the stacks as OWN_FLAGS trim them. */
    own_code judge;               /* For the two questions below. */
    ARRAY(const char *) warnings; /* See input_gather_warnings(). */
} input;

/* With a NULL `operand`, takes the newest recording here and says which. `lookup` must outlive
 * `opened`. Close it either way. */
bool input_open(input *opened, const char *operand, const lookup_options *lookup,
                symbols_detail detail, failure *why);
void input_close(input *opened);

/* Whether the recording is of something that the user built, and not only of installed programs. */
bool input_has_local_code(input *opened);

/* Whether a row of a profile made with `names` is a function or a line of the user's own. */
bool input_row_is_own(input *opened, const profile_row *row);

/* Sets `warnings` to those of the recording and of the names looked up so far. */
void input_gather_warnings(input *opened);

/* The same, and prints them on stderr. */
void input_print_warnings(input *opened);

/* Adds to a profile's notes how to get better names, where they would change the picture. */
void input_add_hints(const input *opened, profile *result);

/* Adds "event", "cost" and "unit" to the head of some JSON. */
void input_put_cost(json_t *head, const recording_cost *cost);
