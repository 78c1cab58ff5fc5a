/* A run is one process tree and its directory. Its first process, or 'sect record', claims the
 * directory and hands it down in the variable SECT_RUN. Allocation-free. The trees of a job's ranks
 * share one directory: see session/job.h. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/failure.h"
#include "base/text.h"

#define RUN_VARIABLE "SECT_RUN"
#define RUN_JOB_WORD "job" /* Starts the second line of a job's run file. */
enum { RUN_VALUE_SIZE = PATH_MAX + 192 };

typedef struct {
    pid_t reporter;       /* The process that writes the report, or 0 for 'sect record'. */
    uint64_t output_hash; /* Of SECT_OUTPUT then. A process that is given another starts anew. */
    char directory[PATH_MAX]; /* Absolute. */
    uint64_t place;           /* A hash of the host and the pid namespace that `reporter` is in. */
    uint64_t mounts;          /* As run_mounts_of() the process that claimed the directory. */
    int32_t rank;             /* The first process's, or -1. */
    bool is_job;              /* That rank has joined a job, and must leave it. */
    /* How many seccomp filters are known, and which of the agent's calls they kill for. */
    uint32_t known_filters, forbidden;
    uint64_t stop_wall_ns; /* When its duration is over, by CLOCK_REALTIME; or 0. */
    bool is_founder;       /* This claim wrote the run file. Not handed down. */
} run_identity;

typedef enum { RUN_CLAIMED, RUN_OCCUPIED, RUN_FAILED } run_claim_result;

/* Makes `path` this run's directory, private to the user. It may exist if it is empty, the user's
 * own and no symbolic link. Nothing is ever overwritten. Sets `run->directory`, or `why`. */
run_claim_result run_claim(run_identity *run, const char *path, failure *why);

/* The same, but processes that give the same `line`, the run file's second, share the directory. */
run_claim_result run_claim_shared(run_identity *run, const char *path, const char *line,
                                  failure *why);

/* Turns a claim's error number, or 0, into its result and `why`. */
run_claim_result run_claim_outcome(int error, const char *path, failure *why);

/* How many entries an open directory has, up to `limit`; or -1. */
long run_count_entries(int directory, long limit);

/* "PROGRAM.", with which a default path starts. */
void run_add_program(text *out, const char *program);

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

/* run_claim() and run_add_default_path(), for any kind. */
run_claim_result run_claim_for(const run_kind *kind, run_identity *run, const char *path,
                               failure *why);
void run_add_default_path_for(const run_kind *kind, text *out, const char *program, pid_t pid);

/* Undoes a claim. A directory that existed before is left as it was: empty. */
void run_give_up(const run_identity *run, bool existed);

/* A hash of the mount namespace and the root of "/proc/self" or "/proc/PID". Where two processes
 * agree in this, a path means the same file to both. Async-signal-safe. */
uint64_t run_mounts_of(const char *process);

/* `output` is the value of SECT_OUTPUT, or NULL. */
uint64_t run_hash_output(const char *output);

/* The value of SECT_RUN, and back. */
void run_add_value(text *out, const run_identity *run);
bool run_parse_value(const char *value, run_identity *run);
