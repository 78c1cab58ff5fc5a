/* Two processes wake each other as PostgreSQL's do: SIGURG is kept blocked, sent by kill(), and
 * read from a signalfd when epoll says so. They begin that late in the run, and the argument names
 * something more that they do between turns. */
#include <sys/epoll.h>
#include <sys/signalfd.h>

#include "hazard.h"

enum { TURNS = 50 };

static void do_nothing(void)
{
}

static void *spin_until_cancelled(void *unused)
{
    for (;;)
        pthread_testcancel();
    return unused;
}

/* The C library does both by signals that it reserves. */
static void set_user_and_cancel(void)
{
    pthread_t thread = start_thread(spin_until_cancelled, NULL);
    BURN(0.0005);
    CHECK(setuid(getuid()) == 0 && pthread_cancel(thread) == 0);
    CHECK(join_thread(thread) == PTHREAD_CANCELED);
}

static void run_command(void)
{
    static int turn;
    CHECK(turn++ % 10 || system("exit 3") == 3 << 8); /* NOLINT(cert-env33-c) */
}

static void never_called(int number)
{
    CHECK(!number);
}

static void use_sigtrap_too(void)
{
    handle_signal(SIGTRAP, never_called, 0);
}

static const variant variants[] = {{"plain", do_nothing},
                                   {"setuid", set_user_and_cancel},
                                   {"system", run_command},
                                   {"SIGTRAP", use_sigtrap_too}};

static void take_turns(pid_t other, void (*between_turns)(void))
{
    sigset_t urgent = only_signal(SIGURG);
    int queue = signalfd(-1, &urgent, SFD_NONBLOCK), poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, queue, &event) == 0);
    for (int turn = 0; turn < TURNS; turn++) {
        struct signalfd_siginfo details[2];
        CHECK(epoll_wait(poller, &event, 1, -1) == 1);
        CHECK(read(queue, details, sizeof details) == sizeof *details);
        CHECK(details->ssi_code == SI_USER && details->ssi_pid == (unsigned)other);
        between_turns();
        work(2 * TURNS);
        CHECK(kill(other, SIGURG) == 0);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    void (*between_turns)(void) = ROW_NAMED(variants, argv[1])->run;
    warm_up();
    handle_signal(SIGURG, SIG_IGN, 0);
    mask_signal(SIG_BLOCK, SIGURG);
    pid_t child = fork();
    if (child == 0)
        CHECK(kill(getppid(), SIGURG) == 0);
    take_turns(child ?: getppid(), between_turns);
    if (child)
        wait_for_success(child);
}
