/* fail_call N[+] [VARIABLE=VALUE]... COMMAND...: runs the command under ptrace, and fails the Nth
 * system call that the agent makes in it and its children; with +, all from that one on. Writes the
 * number of the first such call to the file 'failed', and ends as the command did.
 *
 * A call is the agent's if its instruction is in libsect.so, if it is the vfork that runs the
 * summary, or if it comes between the agent's first call and the getsid() that opens main(). */
#include <elf.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "hazards/hazard.h"

/* What a call gives when it fails once. Lasting failures are EPERM, as from a seccomp filter. */
static const struct {
    uint64_t number;
    int error; /* 0 if it cannot fail, given valid arguments. Calls with no row give ENOMEM. */
} errors[] = {
    {SYS_getpid, 0},
    {SYS_getppid, 0},
    {SYS_gettid, 0},
    {SYS_rt_sigaction, 0},
    {SYS_rt_sigprocmask, 0},
    {SYS_rt_sigreturn, 0},
    {SYS_sigaltstack, 0},
    {SYS_exit, 0},
    {SYS_exit_group, 0},
    {SYS_close, 0}, /* It frees the descriptor whatever it returns. */
    {SYS_brk, 0},   /* It has no error codes; small_host fails the allocations instead. */
    {SYS_openat, EMFILE},
    {SYS_fcntl, EMFILE},
    {SYS_perf_event_open, EMFILE},
    {SYS_timer_create, EAGAIN},
    {SYS_clone, EAGAIN},
    {SYS_fallocate, ENOSPC},
    {SYS_pwrite64, ENOSPC},
    {SYS_write, ENOSPC},
    {SYS_read, EIO},
    {SYS_pread64, EIO},
};

typedef struct {
    uint64_t agent_start, agent_end;
    pid_t tid;
    enum { LOADING, STARTING, RUNNING } stage;
} tracee;

enum { TIME_LIMIT_SECONDS = 60 };

static long first_failure, calls;
static bool lasting;

static tracee *tracee_for(pid_t tid)
{
    static tracee all[64];
    tracee *found = all;
    while (found->tid && found->tid != tid)
        CHECK(++found < all + COUNT_OF(all));
    if (!found->tid)
        *found = (tracee){.tid = tid, .stage = RUNNING};
    return found;
}

static void find_agent(tracee *thread)
{
    char line[4096];
    snprintf(line, sizeof line, "/proc/%d/maps", thread->tid);
    FILE *maps = fopen(line, "r");
    CHECK(maps);
    while (!thread->agent_end && fgets(line, sizeof line, maps)) {
        if (strstr(line, "/libsect.so") && strstr(line, " r-xp ")) {
            char *rest;
            thread->agent_start = strtoull(line, &rest, 16);
            thread->agent_end = strtoull(rest + 1, NULL, 16);
        }
    }
    fclose(maps);
}

static bool is_agents(tracee *thread, const struct __ptrace_syscall_info *call)
{
    /* The loader protects what it has relocated before it runs any of it. */
    if (!thread->agent_end && (thread->stage != LOADING || call->entry.nr == SYS_mprotect))
        find_agent(thread);
    bool inside = call->instruction_pointer >= thread->agent_start &&
                  call->instruction_pointer < thread->agent_end;
    if (inside && thread->stage == LOADING)
        thread->stage = STARTING;
    if (call->entry.nr == SYS_getsid)
        thread->stage = RUNNING;
    return inside || thread->stage == STARTING ||
           (call->entry.nr == SYS_clone && call->entry.args[0] & CLONE_VFORK);
}

static int error_for(uint64_t number)
{
    int error = ENOMEM;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].number == number)
            error = errors[i].error;
    return error && lasting ? EPERM : error;
}

/* A call whose number becomes -1 is skipped, and returns what is in the result's register. */
static void skip_call(pid_t tid, int error)
{
    struct user_regs_struct registers;
    struct iovec all = {&registers, sizeof registers};
    CHECK(ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &all) == 0);
#ifdef __aarch64__
    CHECK(!ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){&(int){-1}, 4}));
    registers.regs[0] = -error;
#else
    registers.orig_rax = -1;
    registers.rax = -error;
#endif
    CHECK(ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &all) == 0);
}

static void on_call(tracee *thread)
{
    struct __ptrace_syscall_info call;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof call, &call) <= 0 ||
        call.op != PTRACE_SYSCALL_INFO_ENTRY || !is_agents(thread, &call))
        return;
    int error = error_for(call.entry.nr);
    if (!error || ++calls < first_failure || (calls > first_failure && !lasting))
        return;
    skip_call(thread->tid, error);
    if (calls == first_failure) {
        int file = creat("failed", 0600);
        CHECK(dprintf(file, "%d", (int)call.entry.nr) > 0 && close(file) == 0);
    }
}

static void on_stop(pid_t tid, int status, pid_t command)
{
    int number = WSTOPSIG(status), event = status >> 16;
    if (event == PTRACE_EVENT_EXEC && tid != command) {
        ptrace(PTRACE_DETACH, tid, 0, 0); /* The summary, which has no agent. */
        return;
    }
    if (event == PTRACE_EVENT_EXEC)
        *tracee_for(tid) = (tracee){.tid = tid, .stage = LOADING};
    if (number == (SIGTRAP | 0x80))
        on_call(tracee_for(tid));
    bool is_signal = !event && number != (SIGTRAP | 0x80) && number != SIGSTOP;
    bool is_done = calls >= first_failure && !lasting;
    ptrace(is_done ? PTRACE_CONT : PTRACE_SYSCALL, tid, 0, is_signal ? number : 0);
}

int main(int count, char **arguments)
{
    CHECK(count > 2);
    first_failure = strtol(arguments[1], NULL, 10);
    lasting = strchr(arguments[1], '+');
    pid_t command = fork();
    if (command == 0) {
        CHECK(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && raise(SIGSTOP) == 0);
        for (arguments += 2; strchr(*arguments, '='); arguments++)
            putenv(*arguments);
        return execvp(*arguments, arguments);
    }
    alarm(TIME_LIMIT_SECONDS);
    int status;
    CHECK(waitpid(command, &status, 0) == command && WIFSTOPPED(status));
    CHECK(ptrace(PTRACE_SETOPTIONS, command, 0,
                 PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                     PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL) == 0);
    for (pid_t tid = command; tid != command || WIFSTOPPED(status);) {
        if (WIFSTOPPED(status))
            on_stop(tid, status, command);
        CHECK((tid = waitpid(-1, &status, __WALL)) > 0);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
