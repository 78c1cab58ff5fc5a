#include "cli/summary/job.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/run_directory.h"
#include "cli/common/message.h"
#include "cli/common/shell.h"
#include "cli/summary/summary.h"
#include "session/job.h"

void summary_job_rescue(const char *directory, int32_t rank, bool quiet)
{
    int job = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (job < 0)
        return;
    arena memory = {0};
    if (job_take_turn(job, JOB_RESCUE) && summary_write(directory, true, &(failure){""}) && !quiet)
        message_print("rank %d failed; for the job until now: sect report %s", rank,
                      shell_path(&memory, directory));
    arena_free(&memory);
    close(job);
}

bool summary_job_leave(const char *directory, int32_t rank)
{
    int job = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (job < 0)
        return rank == 0; /* Only rank 0 goes on, so that the error is reported once. */
    bool is_last = job_leave(job, rank);
    close(job);
    return is_last;
}

/* A brief rank can end before another starts, so several may each be the last for a while. Each
 * looks again after writing, and so the report that stays is of them all. */
bool summary_job_write(const char *directory, bool quiet, failure *why)
{
    int job = run_directory_open(&run_recording, directory, why);
    if (job < 0)
        return false;
    uint32_t size = run_directory_job(job).size, ended;
    bool written;
    do {
        ended = job_count_ended(job);
        bool speaks = !quiet && ended >= size && (!size || job_take_turn(job, JOB_SUMMARY));
        written = summary_write(directory, !speaks, why);
    } while (written && job_count_ended(job) != ended);

    arena memory = {0};
    if (written && !quiet && ended < size && !job_is_running(job))
        message_print("%u of %u ranks recorded so far: sect report %s", ended, size,
                      shell_path(&memory, directory));
    arena_free(&memory);
    close(job);
    return written;
}
