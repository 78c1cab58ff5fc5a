#include "agent/outside.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "agent/guest/console.h"
#include "agent/guest/environment.h"
#include "agent/guest/libc.h"
#include "agent/process.h"
#include "agent/sandbox.h"

enum { STACK_SIZE = 16 * 1024 };

/* Both children share our memory until they end or call exec. */
typedef struct {
    char *arguments[7];
    char *stacks;
    int observer; /* Its pid, or below 1. */
    bool has_failed;
} launch;

static int run_observer(void *context)
{
    launch *attempt = context;
    sys(execve, attempt->arguments[0], attempt->arguments, (char *[]){NULL});
    attempt->has_failed = true;
    return 0;
}

static int run_parent(void *context)
{
    launch *attempt = context;
    attempt->observer = __clone(run_observer, attempt->stacks + STACK_SIZE,
                                CLONE_VM | CLONE_VFORK | SIGCHLD, attempt);
    return 0;
}

/* Not by sys(), which would end every recording under a filter that forbids it. */
static void prctl_unless_filtered(long option, long argument)
{
    if (sys(prctl, PR_GET_SECCOMP) == 0)
        arch_system_call(SYS_prctl, (const long[6]){option, argument});
}

static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl_unless_filtered(PR_GET_CHILD_SUBREAPER, (long)&is_subreaper);
    return is_subreaper || process.pid == 1;
}

/* The parent in between ends with no signal, which hides it from SIGCHLD and wait(). */
static bool start(launch *attempt)
{
    signal_mask mask = system_block_signals();
    int parent =
        __clone(run_parent, attempt->stacks + 2 * STACK_SIZE, CLONE_VM | CLONE_VFORK, attempt);
    if (parent > 0)
        sys(wait4, parent, NULL, __WALL, NULL);
    system_restore_signals(mask);
    return attempt->observer > 0 && !attempt->has_failed;
}

void outside_start_observer(const char *sect_path)
{
    const settings *given = &process.settings;
    bool has_waits = environment_get("SECT_WAITS") && given->waits && !given->sections_only;
    if (!has_waits && !given->duration_ns && !given->keep_ns)
        return;
    launch attempt = {
        .arguments = {(char *)sect_path, "observe", (char *)environment_get(RUN_VARIABLE)}};
    char **flag = &attempt.arguments[3];
    if (has_waits)
        *flag++ = "--waits";
    if (given->keep_ns)
        *flag++ = "--sweep";
    if (given->quiet)
        *flag = "--quiet";
    if (!adopts_orphans() && sandbox_allows_children())
        attempt.stacks = system_allocate(2 * STACK_SIZE);
    if (!attempt.stacks || !start(&attempt))
        console_say("no observer can be started from here, so ",
                    has_waits        ? "there are no waits"
                    : given->keep_ns ? "the files of processes that end are not removed"
                                     : "the report comes only at exit",
                    ": use 'sect record'");
    else if (has_waits)
        prctl_unless_filtered(PR_SET_PTRACER, attempt.observer); /* For Yama. */
}
