#include "cli/doctor/trial.h"

#include <errno.h>
#include <ftw.h>
#include <gnu/lib-names.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/settings.h"

/* Long enough for several of the slowest kernel's ticks, on the fastest machine. */
#define WORKLOAD "i=0; while [ $i -lt 80000 ]; do i=$((i + 1)); done"

static void become_sect(char **arguments, int out, int err)
{
    for (size_t i = 0; i < setting_count; i++)
        unsetenv(setting_table[i].variable);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    execv("/proc/self/exe", arguments);
    _exit(EXIT_FAILURE);
}

/* Runs this executable again. If that fails, `why` is the first line of its stderr. */
static bool run_sect(char **arguments, int out, failure *why)
{
    int err = memfd_create("stderr", MFD_CLOEXEC), status = -1;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0)
        become_sect(arguments, out, err);
    if (child > 0)
        waitpid(child, &status, 0);

    char said[sizeof why->text / 2] = "";
    bool spoke = pread(err, said, sizeof said - 1, 0) > 0;
    close(err);
    said[strcspn(said, "\n")] = '\0';
    return status == 0 ||
           fail(why, "'sect %s' failed%s%s", arguments[1], spoke ? " with " : "", said);
}

static trial read_report(int file)
{
    lseek(file, 0, SEEK_SET);
    json_t *report = json_loadfd(file, 0, NULL), *row;
    trial result = {.samples = (uint64_t)json_number_value(json_object_get(report, "samples")),
                    .whole_stacks = json_number_value(json_object_get(report, "whole_stacks"))};
    size_t index;
    json_array_foreach(json_object_get(report, "rows"), index, row) {
        if (strcmp(json_string_value(json_object_get(row, "module")) ?: "", LIBC_SO) == 0) {
            result.saw_libc = true;
            result.saw_libc_lines |= json_number_value(json_object_get(row, "line")) > 0;
        }
    }
    json_decref(report);
    return result;
}

static bool record_and_report(char *directory, int out, trial *result, failure *why)
{
    char *record[] = {"sect", "record", "-q", "-o", directory, "/bin/sh", "-c", WORKLOAD, NULL};
    char *report[] = {"sect", "report", "--json", "--by=line", directory, NULL};
    if (!run_sect(record, out, why) || !run_sect(report, out, why))
        return false;
    *result = read_report(out);
    return result->samples || fail(why, "a shell loop gave no samples");
}

static bool trace_and_report(char *directory, int out, trial *result, failure *why)
{
    char *trace[] = {"sect", "trace", "-o", directory, "/bin/true", NULL};
    char *report[] = {"sect", "mem", "report", "--json", "--by=thread", directory, NULL};
    if (!run_sect(trace, out, why) || !run_sect(report, out, why))
        return false;
    lseek(out, 0, SEEK_SET);
    json_t *read = json_loadfd(out, 0, NULL);
    result->instructions = (uint64_t)json_number_value(
        json_object_get(json_object_get(read, "totals"), "instructions"));
    json_decref(read);
    return result->instructions || fail(why, "the trace of /bin/true is empty");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

/* `attempt` is given a new directory, and a file for the output of commands. */
static bool try_in_new_directory(bool (*attempt)(char *, int, trial *, failure *), trial *result,
                                 failure *why)
{
    char directory[PATH_MAX];
    const char *temporary = getenv("TMPDIR") ?: "/tmp";
    snprintf(directory, sizeof directory, "%s/sect-doctor-XXXXXX", temporary);
    if (!mkdtemp(directory))
        return fail(why, "cannot write in %s (%s): set TMPDIR", temporary, strerror(errno));
    int out = memfd_create("stdout", MFD_CLOEXEC);
    bool worked = attempt(directory, out, result, why);
    close(out);
    nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    return worked;
}

bool trial_record(trial *result, failure *why)
{
    return try_in_new_directory(record_and_report, result, why);
}

bool trial_trace(trial *result, failure *why)
{
    return try_in_new_directory(trace_and_report, result, why);
}
