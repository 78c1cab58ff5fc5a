#include "cli/record/reach.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/message.h"
#include "observer/agent_signs.h"
#include "observer/process_status.h"
#include "observer/sample_events.h"

static bool can_open(pid_t pid, const char *name)
{
    int file = process_status_open(pid, name);
    return file >= 0 && close(file) == 0;
}

static bool explain_denial(pid_t pid, const char *name, failure *why)
{
    uint64_t user = process_status_number(pid, "Uid", 1);
    if (user != geteuid())
        return fail(why,
                    "cannot attach to %s (pid %d), because it belongs to user %" PRIu64
                    ": run sect as that user, or with sudo",
                    name, pid, user);
    return fail(why,
                "cannot attach to %s (pid %d), because it is not dumpable or has more privileges, "
                "as after a change of user: use sudo, or start it under 'sect record'",
                name, pid);
}

bool reach_check_process(pid_t pid, char name[THREAD_NAME_SIZE], failure *why)
{
    task_status status;
    pid_t tid = process_status_read(pid, &status);
    if (!tid && kill(pid, 0) && errno == EPERM && !*status.name)
        return fail(why,
                    "cannot attach to process %d, because it belongs to another user: run "
                    "sect as that user, or with sudo",
                    pid);
    if (!tid)
        return fail(why, "%s %d%s: check the pid with ps",
                    *status.name ? "process" : "there is no process", pid,
                    *status.name ? " has ended" : "");
    memcpy(name, status.name, THREAD_NAME_SIZE);
    pid_t process = (pid_t)process_status_number(pid, "Tgid", 0);
    if (process && process != pid)
        return fail(why, "%d is a thread of process %d: attach to that, and report with --thread",
                    pid, process);
    if (status.is_kernel || pid == getpid())
        return fail(why, "cannot attach to %s (pid %d), because it is %s: check the pid with ps",
                    name, pid, status.is_kernel ? "part of the kernel" : "sect itself");
    if (!can_open(tid, "maps"))
        return explain_denial(pid, name, why);
    return agent_signs_is_64_bit(tid) ||
           fail(why,
                "cannot attach to %s (pid %d), because it is no 64-bit program that you may "
                "read: build it for 64 bits, or make its file readable",
                name, pid);
}

bool reach_needs_ancestry(machine_refusal *refusal)
{
    long scope = 0;
    *refusal = (machine_refusal){"Yama keeps sect from reading other processes' memory",
                                 "sudo sysctl kernel.yama.ptrace_scope=0"};
    return machine_read_number("/proc/sys/kernel/yama/ptrace_scope", &scope) && scope;
}

bool reach_sees_waits(pid_t pid, machine_refusal *refusal)
{
    pid_t tid = process_status_read(pid, &(task_status){0});
    if (!tid || can_open(tid, "mem"))
        return true;
    if (!reach_needs_ancestry(refusal))
        *refusal = (machine_refusal){"a security policy denies /proc/PID/mem",
                                     "allow ptrace in that policy, or use sudo"};
    return false;
}

bool reach_try_waits(machine_refusal *refusal)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(pause());
    }
    *refusal = (machine_refusal){"this kernel or sandbox lacks /proc/PID/schedstat or syscall",
                                 "use a kernel built with CONFIG_SCHED_INFO"};
    bool works = can_open(getpid(), "schedstat") && can_open(getpid(), "syscall") &&
                 reach_sees_waits(child, refusal);
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    return works;
}

int reach_try_samples(void)
{
    settings chosen = settings_defaults();
    event which;
    event_parse(chosen.event, &which, &(failure){""});
    int error = machine_try_event(&which, USE_SAMPLING);
    if (!error)
        sample_events_close(sample_events_open(&which, &chosen, &error));
    return error;
}

int reach_known_event_error(uint32_t harmless_filters)
{
    return prctl(PR_GET_SECCOMP) > 0 && !harmless_filters ? ENOSYS : 0;
}

machine_refusal reach_explain_samples(int error)
{
    if (error == ENOBUFS)
        return (machine_refusal){event_explain_error(error),
                                 "raise ulimit -l, or end your other profilers"};
    return machine_explain(&(event){.kind = EVENT_CPU_TIME}, error);
}

void reach_warn_of_samples(const char *name, int error)
{
    if (!error)
        return;
    machine_refusal refusal = reach_explain_samples(error);
    message_print("warning: the CPU time of %s is counted and not sampled, because %s: %s", name,
                  refusal.cause, refusal.remedy);
}
