#include "cli/record/attach.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/record/reach.h"
#include "cli/record/upkeep.h"
#include "cli/summary/summary.h"
#include "observer/observer.h"
#include "observer/process_status.h"

/* How soon the end of the last process is seen. */
#define CHECK_PERIOD_NS (20 * NS_PER_MS)
/* 'sect top' may stay open for days, and must not fill the disk. */
#define WATCHED_STRETCH_NS (600 * NS_PER_SECOND)

typedef struct {
    pid_list pids;
    char name[THREAD_NAME_SIZE]; /* The first's. */
    const settings *chosen;
    run_identity run;
    sigset_t stops;
} session;

static void parse_pids(flag_list given, pid_list *pids)
{
    static const char separators[] = ", \t\r\n"; /* As pidof and pgrep print them, too. */
    for (size_t i = 0; i < given.count; i++) {
        for (const char *at = given.items[i]; *(at += strspn(at, separators));) {
            char *end;
            long pid = strtol(at, &end, 10);
            if (pid <= 0 || pid > INT32_MAX || !strchr(separators, *end))
                usage_error("-p takes process ids, and '%s' is none: try -p \"$(pidof NAME)\"",
                            given.items[i]);
            array_push(pids, (pid_t)pid);
            at = end;
        }
    }
    if (!pids->count)
        usage_error("-p was given no process id: is the program running?");
}

static bool find_targets(session *self, flag_list given, failure *why)
{
    parse_pids(given, &self->pids);
    for (size_t i = self->pids.count; i-- > 0;)
        if (!reach_check_process(self->pids.items[i], self->name, why))
            return false;
    return true;
}

/* SIGBUS is blocked for the observer. Under nohup, a hang-up stops nothing. */
static void hold_signals(session *self)
{
    struct sigaction on_hangup;
    sigemptyset(&self->stops);
    sigaddset(&self->stops, SIGINT);
    sigaddset(&self->stops, SIGTERM);
    if (!sigaction(SIGHUP, NULL, &on_hangup) && on_hangup.sa_handler != SIG_IGN)
        sigaddset(&self->stops, SIGHUP);
    sigset_t held = self->stops;
    sigaddset(&held, SIGBUS);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, NULL);
}

static observer *start(session *self, failure *why)
{
    observer *watcher = observer_start(&(observer_plan){
        .run = &self->run,
        .has_waits = self->chosen->waits,
        .pids = self->pids.items,
        .pid_count = self->pids.count,
        .sampling = {self->chosen,
                     .event_error = reach_known_event_error(machine_harmless_filters())},
    });
    if (!watcher) {
        fail(why, "cannot start a thread to attach with: check ulimit -u and -n");
        return NULL;
    }
    reach_warn_of_samples(self->name, observer_event_error(watcher));
    machine_refusal refusal;
    if (self->chosen->waits && !reach_sees_waits(*self->pids.items, &refusal))
        message_print("warning: the waits of %s have no stacks or reasons, because %s: %s",
                      self->name, refusal.cause, refusal.remedy);
    return watcher;
}

/* Returns whether a signal ended the wait. */
static bool await(const session *self, const observer *watcher)
{
    uint64_t duration_ns = self->chosen->duration_ns, now_ns = clock_now_ns(CLOCK_MONOTONIC);
    uint64_t until_ns = duration_ns ? now_ns + duration_ns : UINT64_MAX;
    uint64_t sweep_ns = self->chosen->keep_ns ? 0 : UINT64_MAX;
    for (; now_ns < until_ns && !observer_has_finished(watcher);
         now_ns = clock_now_ns(CLOCK_MONOTONIC)) {
        if (now_ns >= sweep_ns)
            sweep_ns = upkeep_sweep(&self->run);
        struct timespec pause = {.tv_nsec = (long)MIN(until_ns - now_ns, CHECK_PERIOD_NS)};
        if (sigtimedwait(&self->stops, NULL, &pause) > 0)
            return true;
    }
    return false;
}

static bool claim(session *self, failure *why)
{
    char path[PATH_MAX];
    text default_path = TEXT_IN(path);
    run_add_default_path(&default_path, self->name, *self->pids.items);
    if (self->chosen->output)
        return run_claim(&self->run, self->chosen->output, why) == RUN_CLAIMED;
    /* One process is often attached to several times: "redis.12.sect", "redis.12.2.sect". */
    size_t stem = default_path.length - strlen(run_recording.suffix);
    run_claim_result result;
    for (unsigned number = 2; (result = run_claim(&self->run, path, why)) == RUN_OCCUPIED; number++)
        snprintf(path + stem, sizeof path - stem, ".%u%s", number, run_recording.suffix);
    return result == RUN_CLAIMED;
}

static bool record(session *self, failure *why)
{
    const settings *chosen = self->chosen;
    bool output_existed = chosen->output && access(chosen->output, F_OK) == 0;
    hold_signals(self);
    if (!claim(self, why))
        return false;
    observer *watcher = start(self, why);
    if (watcher && !chosen->quiet && !chosen->duration_ns)
        message_print("recording %s (pid %d%s) until Ctrl-C", self->name, *self->pids.items,
                      self->pids.count > 1 ? " and others" : "");
    if (watcher)
        await(self, watcher);
    bool has_started = watcher;
    observer_stop(watcher);
    if (has_started && observer_has_process_file(self->run.directory))
        return summary_write(self->run.directory, chosen->quiet, why);
    run_give_up(&self->run, output_existed);
    return has_started &&
           fail(why, "nothing was recorded: process %d ended at once, or %s cannot be written",
                *self->pids.items, self->run.directory);
}

int attach_record(flag_list pids, const settings *chosen)
{
    session self = {.chosen = chosen};
    failure why;
    bool succeeded = find_targets(&self, pids, &why) && record(&self, &why);
    array_free(&self.pids);
    return message_status(succeeded, &why);
}

static void remove_recording(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(directory);
}

/* It leaves the terminal's signals to its parent, and closes `started` once it has said all. */
static void record_for_parent(session *self, pid_t parent, int started)
{
    hold_signals(self);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    failure why;
    observer *watcher = getppid() == parent ? start(self, &why) : NULL;
    close(started);
    bool must_wait = watcher && !await(self, watcher);
    observer_stop(watcher);
    while (must_wait && sigwaitinfo(&self->stops, NULL) < 0)
        continue;
    remove_recording(self->run.directory);
    _exit(EXIT_SUCCESS);
}

static bool start_recorder(attachment *started, session *self, failure *why)
{
    const char *temporary = getenv("TMPDIR") ?: "/tmp";
    snprintf(started->directory, sizeof started->directory, "%s/sect-top-XXXXXX", temporary);
    if (!mkdtemp(started->directory))
        return fail(why, "cannot write in %s (%s): set TMPDIR", temporary, strerror(errno));
    if (run_claim(&self->run, started->directory, why) != RUN_CLAIMED)
        return false;
    int ends[2];
    pid_t parent = getpid(), child = pipe(ends) ? -1 : fork();
    if (child < 0) {
        fail(why, "cannot start a process to attach with (%s): check ulimit -u", strerror(errno));
        remove_recording(started->directory);
        return false;
    }
    if (child == 0)
        record_for_parent(self, parent, ends[1]);
    started->recorder = child;
    close(ends[1]);
    (void)!read(ends[0], &(char){0}, 1);
    close(ends[0]);
    return true;
}

bool attach_in_background(attachment *started, flag_list pids, failure *why)
{
    settings chosen = settings_defaults();
    chosen.keep_ns = WATCHED_STRETCH_NS;
    session self = {.chosen = &chosen};
    bool succeeded = find_targets(&self, pids, why) && start_recorder(started, &self, why);
    array_free(&self.pids);
    return succeeded;
}

void attach_stop(const attachment *started)
{
    if (started->recorder && kill(started->recorder, SIGTERM) == 0)
        waitpid(started->recorder, NULL, 0);
}
