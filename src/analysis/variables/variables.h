/* Says which variable, and which field of it, each access of a trace touched.
 *
 *     variables *all = variables_open(names, &options, &why);
 *     variables_tracker *tracker = variables_track(all, reader);       once for each process
 *     for (const trace_event *event; (event = trace_next(reader));) {
 *         if (event->kind != TRACE_BATCH) {
 *             variables_follow(tracker, event);
 *             continue;
 *         }
 *         const variables_hit *hits = variables_attribute(tracker, event);
 *         for (size_t i = 0; i < event->batch.address_count; i++)
 *             counts[hits[i].variable]++;
 *     }
 *
 * Every access has one variable, that of its first byte, and one field, which is a group where the
 * access covers several. Bytes with no name belong to placeholders such as "(unnamed stack)".
 * Variables and fields are numbered from 0 with no gaps as they are met, across all processes and
 * passes, and live until variables_close(). What is missing, changed or damaged gives plainer names
 * and a note: see symbols_note_at(). Memory follows the program's footprint. Names are raw bytes
 * from outside. One thread at a time. */
#pragma once

#include "analysis/trace/trace.h"
#include "analysis/variables/data_type.h"

typedef struct variables variables;
typedef struct variables_tracker variables_tracker;

typedef enum { SCOPE_GLOBAL, SCOPE_STACK, SCOPE_HEAP, SCOPE_TLS, SCOPE_OTHER } variables_scope;

/* "global", "stack", "heap", "tls" or "other". */
const char *variables_scope_name(variables_scope scope);

/* One variable covers all its instances: a local in every call, a thread-local in every thread, or
 * all the blocks that one line allocates for one pointer. */
typedef struct {
    uint32_t index;
    variables_scope scope;
    const char *name; /* "matrix", "ns::table", "main.c:42 particles", "(app .rodata)" */
    bool is_named;    /* False for a placeholder. */

    /* These tell apart variables of the same name. Each may be NULL or 0. */
    const char *function; /* That declares it, or that allocates it. */
    const char *module, *file;
    uint32_t line;

    const data_type *type; /* Or NULL. On the heap, an array whose count is 0. */
    uint64_t size;         /* Of an instance; on the heap, of the largest so far. 0 if unknown. */
    uint64_t address;      /* Of the instance that was met first. */

    /* For a heap variable: totals so far in this pass. */
    uint64_t block_count, live_bytes, peak_bytes;
} variables_variable;

/* Whether a user means this variable: by its name, or that without its namespaces; a heap
 * variable also by its site alone, or by its pointer alone. */
bool variables_is_called(const variables_variable *variable, const char *typed);

/* The same place in every element of a variable. A variable with no type is its own one field. A
 * group stands for the fields that one access covers, such as "particles[].{x,y}". */
typedef struct {
    uint32_t index;
    const variables_variable *variable;
    const char *name;          /* "particles[].position.x", "main.c:42 nodes[].next", "a(:,:)" */
    uint64_t offset, size;     /* In the first element of each array on the way. */
    const data_member *member; /* The one of data_type_innermost() that holds it, or NULL. */
    const uint32_t *covered;   /* The fields of a group, by offset; otherwise just this one. */
    uint32_t covered_count;
} variables_field;

/* The strings must outlive the `variables`. */
typedef struct {
    bool wants_fields; /* Otherwise a hit's `field` means nothing, and attributing costs less. */
    const char *const *types; /* "main.c:42=struct particle": what that line allocates. */
    size_t type_count;
} variables_options;

/* `names` must be at SYMBOLS_LINES, and outlive the result. Fails only on a malformed type. */
variables *variables_open(symbols *names, const variables_options *options, failure *why);
void variables_close(variables *all);

/* What has been met so far. Both grow with each call that is given an event. */
size_t variables_count(const variables *all);
size_t variables_field_count(const variables *all);
const variables_variable *variables_at(const variables *all, size_t index);
const variables_field *variables_field_at(const variables *all, size_t index);

/* After the last event: false if one of the options' types named no line that allocates, or no
 * type of the program. */
bool variables_check_types(const variables *all, failure *why);

/* The type of a heap block is a guess from the pointer that receives it, which the first whole pass
 * with fields checks against the accesses. Until then variables_are_checked() is false. End that
 * pass with variables_check_guesses(): if it returns true, it has changed a type, and the fields
 * that the pass gave are void. The pass may skip batches until variables_have_guesses(). */
bool variables_are_checked(const variables *all);
bool variables_have_guesses(const variables *all);
bool variables_check_guesses(variables *all);

/* From now on a hit's `field` means nothing, which makes passes quicker. */
void variables_leave_fields(variables *all);

/* Call before each pass: it clears the variables' counts of blocks. */
void variables_begin_pass(variables *all);

/* Follows one process, from its reader's first event. */
variables_tracker *variables_track(variables *all, trace_reader *reader);
void variables_tracker_close(variables_tracker *tracker);

typedef struct {
    uint32_t variable;
    uint64_t address, size;
    uint64_t origin; /* Where offsets count from: after what new[] puts before the elements. */
    uint64_t born;   /* The `instructions` of the event that allocated it. */
} variables_block;

/* Takes every event but the batches, which it ignores. Gives the block that the event allocates
 * or frees, valid until the next call; or NULL. */
const variables_block *variables_follow(variables_tracker *tracker, const trace_event *event);

/* The live block that holds an address, valid until the next call; or NULL. */
const variables_block *variables_block_at(variables_tracker *tracker, uint64_t address);

typedef struct {
    uint32_t variable, field;
    uint64_t offset; /* From the start of the instance. In a placeholder, it means nothing. */
} variables_hit;

/* One hit for each address of a batch, valid until the next call. It runs trace_stack_at() to the
 * batch's end. A batch may be skipped. */
const variables_hit *variables_attribute(variables_tracker *tracker, const trace_event *event);

/* All that is known of one access. */
typedef struct {
    const variables_variable *variable;
    const data_type *type; /* Of this instance, for data_type_spell(); or NULL. */
    uint64_t offset;
    bool has_offset;           /* False in a placeholder, and in an array of variable length. */
    const trace_thread *owner; /* Whose stack or thread-local it is, or NULL. */
    uint32_t frame;            /* On a stack: 0 for the owner's running call, 1 for its caller... */
} variables_datum;

/* In place of variables_attribute(). Within a batch, `execution` must not decrease. */
variables_datum variables_find(variables_tracker *tracker, const trace_event *event,
                               size_t execution, const trace_access *access, uint64_t address);

/* Adds "grid[3].cells[7].mass"; for a variable with no type, "buffer+24". */
void variables_spell(const variables_datum *datum, text *out);
