/* A run is one process tree and its directory. Its first process, or 'sect record', claims the
 * directory and hands it down in the variable SECT_RUN. Allocation-free. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/failure.h"
#include "base/text.h"

#define RUN_VARIABLE "SECT_RUN"
enum { RUN_VALUE_SIZE = PATH_MAX + 64 };

typedef struct {
    pid_t reporter;       /* The process that writes the report, or 0 for 'sect record'. */
    uint64_t output_hash; /* Of SECT_OUTPUT then. A process that is given another starts anew. */
    char directory[PATH_MAX]; /* Absolute. */
} run_identity;

typedef enum { RUN_CLAIMED, RUN_OCCUPIED, RUN_FAILED } run_claim_result;

/* Makes `path` this run's directory, private to the user. It may exist if it is empty, the user's
 * own and no symbolic link. Nothing is ever overwritten. Sets `run->directory`, or `why`. */
run_claim_result run_claim(run_identity *run, const char *path, failure *why);

/* "PROGRAM.PID.sect". */
void run_add_default_path(text *out, const char *program, pid_t pid);

/* What a directory can hold. Its run file says which, as "MAGIC VERSION". */
typedef struct {
    const char *magic;
    unsigned version;
    const char *suffix; /* Of a default path. */
    const char *noun, *maker, *reader;
} run_kind;

extern const run_kind run_recording, run_trace;

/* The two above, for any kind. */
run_claim_result run_claim_for(const run_kind *kind, run_identity *run, const char *path,
                               failure *why);
void run_add_default_path_for(const run_kind *kind, text *out, const char *program, pid_t pid);

/* Undoes a claim. A directory that existed before is left as it was: empty. */
void run_give_up(const run_identity *run, bool existed);

/* `output` is the value of SECT_OUTPUT, or NULL. */
uint64_t run_hash_output(const char *output);

/* The value of SECT_RUN, and back. */
void run_add_value(text *out, const run_identity *run);
bool run_parse_value(const char *value, run_identity *run);
