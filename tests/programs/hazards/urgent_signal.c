/* Uses SIGURG, the signal that sect samples with, and relies on one of the rules for signals. */
#include <setjmp.h>
#include <sys/signalfd.h>

#include "hazard.h"

static volatile sig_atomic_t received, self_was_blocked, other_was_blocked, was_on_signal_stack;
static sigjmp_buf escape;

static void observe(int number)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    was_on_signal_stack = stack.ss_flags & SS_ONSTACK;
    self_was_blocked = is_blocked(number);
    other_was_blocked = is_blocked(SIGUSR1);
    received++;
}

static void send_soon(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    struct itimerspec often = {{0, 5000000}, {0, 5000000}};
    CHECK(timer_settime(timer, 0, &often, NULL) == 0);
}

static void honours_flags(void)
{
    const int flags[] = {0, SA_NODEFER, SA_RESETHAND, SA_ONSTACK};
    for (size_t i = 0; i < 2 * COUNT_OF(flags); i++) {
        struct sigaction action = {.sa_handler = observe, .sa_flags = flags[i / 2]};
        action.sa_mask = only_signal(i % 2 ? SIGUSR1 : SIGUSR2);
        CHECK(sigaction(SIGURG, &action, NULL) == 0);
        BURN(0.005);
        CHECK(raise(SIGURG) == 0 && raise(SIGURG) == 0 && sigaction(SIGURG, NULL, &action) == 0);
        printf("flags %#x: received %d, blocked %d and %d, signal stack %d, still set %d\n",
               flags[i / 2], received, self_was_blocked, other_was_blocked, was_on_signal_stack,
               action.sa_handler == observe);
        CHECK(!is_blocked(SIGURG) && !is_blocked(SIGUSR1));
    }
}

static void comes_from_a_descriptor(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0);
    CHECK(fcntl(ends[0], F_SETSIG, SIGURG) == 0 && fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
    CHECK(write(ends[1], "!", 1) == 1 && received == 1);
}

static void interrupts_a_read(void)
{
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0);
    send_soon();
    CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR && received);
}

static void waits_while_blocked(void)
{
    sigset_t pending;
    mask_signal(SIG_BLOCK, SIGURG);
    CHECK(raise(SIGURG) == 0 && !received);
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGURG));
    mask_signal(SIG_UNBLOCK, SIGURG);
    CHECK(received == 1);
}

static void ends_sigsuspend(void)
{
    sigset_t others = only_signal(SIGUSR1);
    mask_signal(SIG_BLOCK, SIGURG);
    send_soon();
    CHECK(sigsuspend(&others) == -1 && received && is_blocked(SIGURG));
    mask_signal(SIG_UNBLOCK, SIGURG);
}

static void is_read_from_a_signalfd(void)
{
    sigset_t urgent = only_signal(SIGURG);
    struct signalfd_siginfo details;
    mask_signal(SIG_BLOCK, SIGURG);
    int queue = signalfd(-1, &urgent, SFD_NONBLOCK);
    CHECK(kill(getpid(), SIGURG) == 0 && read(queue, &details, sizeof details) == sizeof details);
    CHECK(details.ssi_code == SI_USER && !received);
    mask_signal(SIG_UNBLOCK, SIGURG);
}

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

static void is_left_by_a_jump(void)
{
    handle_signal(SIGURG, jump_out, 0);
    if (!sigsetjmp(escape, true))
        CHECK(raise(SIGURG) != 0);
    CHECK(!is_blocked(SIGURG));
}

static const variant variants[] = {{"flags", honours_flags},
                                   {"descriptor", comes_from_a_descriptor},
                                   {"read", interrupts_a_read},

                                   {"pending", waits_while_blocked},
                                   {"sigsuspend", ends_sigsuspend},
                                   {"signalfd", is_read_from_a_signalfd},
                                   {"jump", is_left_by_a_jump}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    handle_signal(SIGURG, observe, 0);
    ROW_NAMED(variants, argv[1])->run();
    work(1);
}
