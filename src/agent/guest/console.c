#include "agent/guest/console.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/guest/descriptor.h"
#include "agent/guest/libc.h"
#include "agent/guest/system.h"
#include "base/units.h"

static descriptor original;
static bool exists, has_waiting_reader;

/* xz and its like exit within microseconds of closing stderr. This allows for a crowded machine. */
#define GRACE_NS (200 * NS_PER_MS)

enum { UNWANTED, WANTED, HELD_BRIEFLY, HELD_TO_THE_END };
static _Atomic int holding; /* For a waiting reader. The thread sleeps on it as a futex. */
static _Atomic pid_t thread_owner, thread_id;
static _Atomic bool has_thread;

void console_start(void)
{
    exists = descriptor_identify(&original, STDERR_FILENO);
}

/* A session's leader, such as a shell, holds its terminal open anyway. */
static bool is_only_our_terminal(void)
{
    pid_t leader = 0;
    return sys(ioctl, STDERR_FILENO, TIOCGWINSZ, &(struct winsize){0}) == 0 &&
           (sys(ioctl, STDERR_FILENO, TIOCGSID, &leader) || leader == sys(getpid));
}

void console_keep(void)
{
    struct stat status = {0};
    sys(fstat, STDERR_FILENO, &status);
    has_waiting_reader = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
                         (S_ISCHR(status.st_mode) && is_only_our_terminal());
    if (has_waiting_reader)
        holding = WANTED;
    else if (exists)
        descriptor_keep(&original, STDERR_FILENO);
}

static bool change_holding(int from, int to)
{
    return atomic_compare_exchange_strong(&holding, &from, to);
}

/* A bare thread, with every signal blocked. It must not touch thread-locals, which are not its own.
 */
static int let_go_soon(void *unused)
{
    (void)unused;
    sys(futex, &holding, FUTEX_WAIT_PRIVATE, HELD_BRIEFLY, &(struct timespec){.tv_nsec = GRACE_NS});
    if (change_holding(HELD_BRIEFLY, UNWANTED))
        descriptor_close(&original);
    has_thread = false;
    return 0;
}

static bool start_thread(void)
{
    enum {
        FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM
    };
    static _Alignas(16) char stack[4096];
    system_list_call(clone, FLAGS);
    system_list_call(exit);
    int error = errno;
    signal_mask mask = system_change_mask(SIG_BLOCK, ~(signal_mask)0);
    thread_owner = (pid_t)sys(getpid);
    has_thread = true;
    thread_id = __clone(let_go_soon, stack + sizeof stack, FLAGS, NULL);
    system_restore_signals(mask);
    errno = error;
    return thread_id > 0;
}

void console_before_close(bool may_start_thread)
{
    if (holding == UNWANTED || !descriptor_matches(&original, STDERR_FILENO))
        return;
    if (holding == HELD_TO_THE_END)
        descriptor_keep(&original, STDERR_FILENO);
    else if (may_start_thread && change_holding(WANTED, HELD_BRIEFLY) &&
             !(descriptor_keep(&original, STDERR_FILENO) && start_thread()))
        console_release();
}

void console_keep_to_the_end(void)
{
    if (!change_holding(WANTED, HELD_TO_THE_END))
        change_holding(HELD_BRIEFLY, HELD_TO_THE_END);
}

void console_end_thread(void)
{
    pid_t owner = thread_owner, id = thread_id;
    if (!has_thread || id <= 0 || sys(getpid) != owner)
        return;
    while (sys(tgkill, owner, id, 0) == 0) {
        sys(futex, &holding, FUTEX_WAKE_PRIVATE, 1);
        sys(nanosleep, &(struct timespec){.tv_nsec = 20 * NS_PER_US}, NULL);
    }
}

void console_release(void)
{
    holding = UNWANTED;
    descriptor_close(&original);
}

void console_flush_stdout(void)
{
    if (exists && descriptor_matches(&original, STDOUT_FILENO) && ftrylockfile(stdout) == 0) {
        fflush_unlocked(stdout);
        funlockfile(stdout);
    }
}

int console_descriptor(void)
{
    if (exists && descriptor_matches(&original, STDERR_FILENO))
        return STDERR_FILENO;
    if (has_waiting_reader && descriptor_matches(&original, STDOUT_FILENO))
        return STDOUT_FILENO; /* As after 2>&1. */
    return descriptor_check(&original);
}

bool console_write_quietly(int file, const text *message)
{
    signal_mask mask = system_block_signals(), pending = system_pending_signals();
    long written = sys(write, file, message->bytes, message->length);
    if (written == -EPIPE || written == -EFBIG) {
        signal_mask raised = SIGNAL_BIT(written == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending;
        sys(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    system_restore_signals(mask);
    return written == (long)message->length;
}

void console_write(const text *message)
{
    struct pollfd file = {.fd = console_descriptor(), .events = POLLOUT};
    if (file.fd >= 0 && sys(ppoll, &file, 1, &(struct timespec){0}) == 1 && file.revents == POLLOUT)
        console_write_quietly(file.fd, message);
}

void console_say_all(const char *const *strings)
{
    char buffer[1024];
    text line = text_in(buffer, sizeof buffer - 1);
    text_add(&line, "sect: ");
    for (; *strings; strings++)
        text_add_printable(&line, *strings);
    line.bytes[line.length++] = '\n';
    console_write(&line);
}
