/* What the commands of sect-paths read: a trace, a recording or text, each through a front end that
 * turns it into a sequence. */
#pragma once

#include "analysis/paths/hot.h"
#include "base/stage_progress.h"
#include "cli/common/cache_flags.h"
#include "cli/common/trace_input.h"
#include "output/table.h"

#define GRAIN_NAMES "block|call|context|function|token|line"
typedef enum {
    GRAIN_BLOCK,
    GRAIN_CALL,
    GRAIN_CONTEXT,
    GRAIN_FUNCTION,
    GRAIN_TOKEN,
    GRAIN_LINE,
    GRAIN_USUAL,
} paths_grain;

const char *paths_grain_name(paths_grain grain);

/* Start from PATHS_INPUT_USUAL. */
typedef struct {
    unsigned grain, cost;
    trace_options trace; /* Its phase, thread, process, function and lookup serve recordings too. */
    const char *rank;
    uint64_t from_ns, to_ns;
    cache_options caches; /* For the costs of a trace's hot paths. */
    bool is_for_hot;      /* Event loops are then folded, and misses simulated from the start. */
} paths_input_options;

#define PATHS_INPUT_USUAL                                                                          \
    ((paths_input_options){.grain = GRAIN_USUAL, .cost = NOT_CHOSEN, .to_ns = UINT64_MAX})

/* Rows for a table of flags. `at` is the offset of a paths_input_options. */
/* clang-format off */
#define PATHS_TRACE_AT(at) ((at) + offsetof(paths_input_options, trace))
#define PATHS_INPUT_FLAGS(at)                                                                      \
    {"grain", 0, FLAG_CHOICE, (at) + offsetof(paths_input_options, grain), GRAIN_NAMES,            \
     "a step of a trace, of a recording or of text (default: block, context, token)"},             \
    COST_FLAG((at) + offsetof(paths_input_options, cost)),                                         \
    TRACE_FLAG(PATHS_TRACE_AT(at), phase, "PATH", "only this phase and those inside it"),          \
    TRACE_FLAG(PATHS_TRACE_AT(at), thread, "TID|NAME", "only these threads"),                      \
    TRACE_FLAG(PATHS_TRACE_AT(at), process, "PID|NAME", "only these processes"),                   \
    {"rank", 0, FLAG_TEXT, (at) + offsetof(paths_input_options, rank), "LIST",                     \
     "only these ranks of a recorded job, such as 0-3,8"},                                         \
    TRACE_FLAG(PATHS_TRACE_AT(at), function, "NAME", "only this function and its calls"),          \
    TRACE_FLAG(PATHS_TRACE_AT(at), window, "FROM:TO",                                              \
               "only these instructions of a trace, or steps of text, such as 10M:20M"),           \
    {"from", 0, FLAG_MOMENT, (at) + offsetof(paths_input_options, from_ns), "TIME",                \
     "of a recording, only from 2s, or -5s from the end"},                                         \
    {"to", 0, FLAG_MOMENT, (at) + offsetof(paths_input_options, to_ns), "TIME",                    \
     "only until then"},                                                                           \
    OWN_FLAGS(PATHS_TRACE_AT(at) + offsetof(trace_options, lookup)),                               \
    LOOKUP_FLAGS(PATHS_TRACE_AT(at) + offsetof(trace_options, lookup))
/* clang-format on */

typedef struct front_end front_end;

typedef struct {
    const front_end *front;
    const paths_input_options *options;
    const char *path;
    char *newest;      /* The same, when it was not named. */
    paths_grain grain; /* One of the front end's. */
    progress line;

    /* What the front end fills. Strings may go in `run.memory`. */
    sequence run;
    void *state;
    const char *units;     /* Of weight: at first the front end's. */
    const char *cost_flag; /* For a next command, where the front end chose the cost; or NULL. */
    const char *title;     /* The command that ran, safe for a terminal; or NULL. */
    ARRAY(const char *) notes; /* Lines of text under the title, safe for a terminal. */
    uint64_t first_position;   /* The position shown to users for a thread's first element. */
    json_t *head;              /* More fields for JSON. */
} paths_input;

/* One step of one part of a list's path. */
typedef struct {
    size_t path;
    uint32_t part, step;
} step_place;

struct front_end {
    const char *kind;      /* In JSON: "exact". */
    const char *noun;      /* "a trace" */
    const char *units;     /* Of weight: "instructions"; NULL where that is just steps. */
    const char *basis;     /* "counted" */
    paths_grain grains[2]; /* The usual one first. */

    /* Fills the sequence and prints its own warnings. The caller then calls sequence_finish(). */
    bool (*read)(paths_input *opened, failure *why);

    /* The rest may be NULL. This adds to the `costs` of hot paths' parts. */
    bool (*measure)(paths_input *opened, path_list *hot, failure *why);

    /* Puts those costs into a row, given one part or a path's total. */
    void (*put_costs)(table *rows, const paths_input *opened, const path_part *part);

    /* Adds a step's weight and costs to `sum`. The step after the last is what the path's callers
     * ran within it. Without this, a step weighs what its elements do. */
    void (*add_step)(const paths_input *opened, const path_list *hot, step_place place,
                     path_part *sum);
    /* Which of those costs counts the turns of a loop; 0 where steps have no turns, and paths no
     * callers. */
    unsigned rounds_cost;

    /* In text, after a hot path's steps: what they lead to. */
    void (*print_finding)(const paths_input *opened, const path_list *hot, size_t index);

    /* Releases `state`, which may be NULL. It is called even if reading failed. */
    void (*close)(paths_input *opened);
};

/* front_end.c chooses among these. */
extern const front_end text_front_end, recording_front_end, trace_front_end;

/* Reads the input into a finished sequence. Exits on flags that do not apply to it.
 * With a NULL `operand`, takes standard input if anything is piped there, or else the newest trace
 * or recording here. `options` must outlive `opened`. Close it either way. */
bool paths_input_open(paths_input *opened, const char *operand, const paths_input_options *options,
                      failure *why);
void paths_input_close(paths_input *opened);

/* Draws the progress of a whole stage of work on `line`, under this name. */
stage_progress paths_input_progress(paths_input *opened, const char *activity);
