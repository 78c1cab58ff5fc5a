#include "session/job.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define RUNNING "running"
#define ENDED "ended"

typedef struct {
    char bytes[32];
} rank_file;

static rank_file file_of(const char *folder, int32_t rank)
{
    rank_file name;
    text out = TEXT_IN(name.bytes);
    text_add(&out, folder);
    text_add(&out, "/");
    text_add_decimal(&out, (uint64_t)rank, 0);
    return name;
}

static int create_empty(int directory, const char *name)
{
    int file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    close(file);
    return 0;
}

bool job_is_running(int directory)
{
    return faccessat(directory, RUNNING, F_OK, 0) == 0;
}

bool job_has_ended(int directory, int32_t rank)
{
    rank_file ended = file_of(ENDED, rank);
    return faccessat(directory, ended.bytes, F_OK, 0) == 0;
}

/* A rank that leaves may remove the folder between the two steps. */
static int enter(int directory, int32_t rank)
{
    /* An attempt fails only when another rank leaves at that moment. The limit is for a broken file
     * system. */
    enum { MAX_ATTEMPTS = 1000 };
    if (job_has_ended(directory, rank))
        return EEXIST;
    rank_file running = file_of(RUNNING, rank);
    int error = ENOENT;
    for (unsigned i = 0; i < MAX_ATTEMPTS && (error == ENOENT || error == ESTALE); i++) {
        if (mkdirat(directory, RUNNING, 0700) && errno != EEXIST)
            return errno;
        error = create_empty(directory, running.bytes);
    }
    return error;
}

/* How joining went. */
typedef struct {
    run_claim_result result;
    bool is_rank_taken; /* The directory is this job's, but this rank has entered it before. */
    bool is_job_over;   /* And all ranks have left it. */
} attempt;

static attempt try_to_join(run_identity *run, const launcher_job *job, const char *path,
                           failure *why)
{
    char buffer[64];
    text line = TEXT_IN(buffer);
    text_add(&line, RUN_JOB_WORD " ");
    text_add_decimal(&line, job->size, 0);
    text_add(&line, " ");
    text_add_hex(&line, job->id);
    text_add(&line, "\n");
    run_claim_result result = run_claim_shared(run, path, buffer, why);
    if (result != RUN_CLAIMED)
        return (attempt){.result = result};

    int directory = open(run->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int error = directory < 0 ? errno : enter(directory, job->rank);
    bool is_over = error == EEXIST && job->size && job_count_ended(directory) >= job->size;
    if (directory >= 0)
        close(directory);
    run->is_job = !error;
    run->rank = job->rank;
    return (attempt){run_claim_outcome(error, path, why), error == EEXIST, is_over};
}

run_claim_result job_join(run_identity *run, const launcher_job *job, const char *path,
                          failure *why)
{
    return try_to_join(run, job, path, why).result;
}

/* Joins the first of "STEM.2SUFFIX", "STEM.3SUFFIX" and so on that this rank can enter. */
static run_claim_result join_numbered(run_identity *run, const launcher_job *job, text *stem,
                                      const char *suffix, failure *why)
{
    enum { MAX_RUNS = 10 * 1000 }; /* Only a bound on the loop. */
    size_t length = stem->length;
    run_claim_result result = RUN_OCCUPIED;
    for (unsigned number = 2; result == RUN_OCCUPIED && number <= MAX_RUNS; number++) {
        stem->length = length;
        text_add(stem, ".");
        text_add_decimal(stem, number, 0);
        text_add(stem, suffix);
        result = job_join(run, job, stem->bytes, why);
    }
    return result;
}

run_claim_result job_join_or_move(run_identity *run, const launcher_job *job, const char *path,
                                  bool *has_moved, failure *why)
{
    attempt first = try_to_join(run, job, path, why);
    char buffer[PATH_MAX + 16];
    text beside = TEXT_IN(buffer);
    text_add(&beside, run->directory);
    size_t length = beside.length;
    text_add(&beside, ".2");
    /* Once one rank has moved, the others must follow, even if the first run is over by then. */
    *has_moved = first.is_rank_taken && (!first.is_job_over || access(buffer, F_OK) == 0);
    beside.length = length;
    return *has_moved ? join_numbered(run, job, &beside, "", why) : first.result;
}

run_claim_result job_join_default(run_identity *run, const launcher_job *job, const char *program,
                                  failure *why)
{
    char buffer[NAME_MAX + 1];
    text path = TEXT_IN(buffer);
    run_add_program(&path, program);
    text_add(&path, job->label);
    size_t length = path.length;
    text_add(&path, run_recording.suffix);
    run_claim_result result = job_join(run, job, buffer, why);
    path.length = length;
    return result == RUN_OCCUPIED ? join_numbered(run, job, &path, run_recording.suffix, why)
                                  : result;
}

void job_give_up(const run_identity *run, bool existed)
{
    int directory = open(run->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return;
    rank_file running = file_of(RUNNING, run->rank);
    unlinkat(directory, running.bytes, 0);
    if (unlinkat(directory, RUNNING, AT_REMOVEDIR) == 0 && !job_count_ended(directory))
        run_give_up(run, existed);
    close(directory);
}

/* These keep what was written through a mapping on the host that wrote it. Parallel file systems
 * fetch it on demand, and on a local one this would only be slow. */
static void flush_if_cached(int directory)
{
    struct statfs about;
    if (fstatfs(directory, &about))
        return;
    uint32_t type = (uint32_t)about.f_type;
    if (type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC ||
        type == FUSE_SUPER_MAGIC || type == V9FS_MAGIC)
        syncfs(directory);
}

bool job_leave(int directory, int32_t rank)
{
    flush_if_cached(directory);
    rank_file running = file_of(RUNNING, rank), ended = file_of(ENDED, rank);
    mkdirat(directory, ENDED, 0700);
    /* On a full disk the rank can still be removed. */
    if (renameat(directory, running.bytes, directory, ended.bytes))
        unlinkat(directory, running.bytes, 0);
    return unlinkat(directory, RUNNING, AT_REMOVEDIR) == 0;
}

uint32_t job_count_ended(int directory)
{
    int ended = openat(directory, ENDED, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (ended < 0)
        return 0;
    long count = run_count_entries(ended, UINT32_MAX);
    close(ended);
    return count < 0 ? 0 : (uint32_t)count;
}

bool job_take_turn(int directory, const char *task)
{
    return create_empty(directory, task) != EEXIST;
}
