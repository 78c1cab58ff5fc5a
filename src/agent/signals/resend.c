#include "agent/signals/resend.h"

#include <sys/wait.h>

#include "agent/guest/status.h"
#include "agent/process.h"

/* Values of si_code that nothing else uses. */
enum {
    CODE_FORWARDED = -0x5ec7, /* si_errno has the true code, which only its receiver may send. */
    CODE_PLACEHOLDER,
};

enum { FIRST_QUEUED_SIGNAL = 32 };

/* Real-time signals keep their order, but the kernel only adds to the end of its queue. So a
 * placeholder goes there, and until it comes, each signal swaps its siginfo for the one before. */
static _Thread_local siginfo_t next_in_line;

static long send_to_thread(pid_t tid, const siginfo_t *signal)
{
    pid_t pid = (pid_t)sys(getpid);
    return sys(rt_tgsigqueueinfo, pid, tid, signal->si_signo, signal);
}

bool resend_to_self(const siginfo_t *signal)
{
    siginfo_t sent = *signal;
    bool is_first_in_line = signal->si_signo >= FIRST_QUEUED_SIGNAL && !next_in_line.si_signo;
    if (is_first_in_line)
        sent.si_code = CODE_PLACEHOLDER;
    pid_t tid = (pid_t)sys(gettid);
    if (send_to_thread(tid, &sent) == 0) {
        if (is_first_in_line)
            next_in_line = *signal;
        return true;
    }
    /* The user's queue may be full. The kernel lets this code through even so, without details. */
    sent.si_code = SI_USER;
    return send_to_thread(tid, &sent) == 0;
}

bool resend_to_first_target(const siginfo_t *signal)
{
    pid_t tid = (pid_t)sys(gettid);
    if (signal->si_code == SI_TKILL)
        return resend_to_self(signal);
    /* Any thread's id names the process, and with its own a thread may give any code. */
    return sys(rt_sigqueueinfo, tid, signal->si_signo, signal) == 0;
}

static bool is_child_of_this_thread(pid_t child)
{
    int options = WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT | __WNOTHREAD;
    return sys(waitid, P_PID, child, NULL, options) == 0;
}

/* Whether it is certain that the signal was sent to the process, and not aimed at this thread. */
static bool is_for_process(const siginfo_t *signal)
{
    /* The kernel aims these at the thread that caused them, or that is running. */
    const signal_mask caused = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGXCPU) |
                               SIGNAL_BIT(SIGPROF) | SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGIO) |
                               SIGNAL_BIT(SIGURG) | FAULT_SIGNALS;
    bool is_own = signal->si_pid == process.pid;
    if (signal->si_code == SI_KERNEL)
        return !(SIGNAL_BIT(signal->si_signo) & caused);
    if (signal->si_code == SI_USER)
        return !is_own || (signal->si_signo != SIGPIPE && signal->si_signo != SIGXFSZ);
    if (signal->si_code == SI_QUEUE)
        return !is_own; /* From inside, it may be pthread_sigqueue(). */
    return signal->si_signo == SIGCHLD && signal->si_code > 0 &&
           !is_child_of_this_thread(signal->si_pid);
}

bool resend_is_for_main_thread(const siginfo_t *signal)
{
    if (!is_for_process(signal) || sys(gettid) == process.pid)
        return false;
    task_status main_thread = status_of_main_thread();
    return main_thread.is_alive && !(main_thread.blocked & SIGNAL_BIT(signal->si_signo));
}

bool resend_to_main_thread(const siginfo_t *signal)
{
    siginfo_t sent = *signal;
    sent.si_errno = signal->si_code;
    sent.si_code = CODE_FORWARDED;
    return send_to_thread(process.pid, &sent) == 0;
}

void resend_restore(siginfo_t *signal)
{
    if (signal->si_signo == next_in_line.si_signo) {
        siginfo_t received = *signal;
        *signal = next_in_line;
        next_in_line = received;
        if (received.si_code == CODE_PLACEHOLDER)
            next_in_line.si_signo = 0;
    }
    if (signal->si_code == CODE_FORWARDED) {
        signal->si_code = signal->si_errno;
        signal->si_errno = 0;
    }
}

void resend_forget(void)
{
    next_in_line.si_signo = 0;
}
