/* Late in its run, while another thread works, does something with SIGTRAP. That signal kills by
 * default, and perf events can raise it. */
#include <stdint.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "hazard.h"

enum { ROUNDS = 200, KERNEL_MASK_BYTES = 8 };

static volatile sig_atomic_t received, last_code;
static pthread_barrier_t warmed_up;

static void hit_breakpoint(void)
{
#ifdef __x86_64__
    __asm__ volatile("int3");
#else
    __asm__ volatile("brk 0");
#endif
}

static void count(int number, siginfo_t *details, void *context)
{
    (void)number, (void)context;
    received++;
    last_code = details->si_code;
#ifdef __aarch64__
    if (details->si_code == TRAP_BRKPT)
        ((ucontext_t *)context)->uc_mcontext.pc += 4;
#endif
}

static void install_handler(void)
{
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO}, old;
    CHECK(sigaction(SIGTRAP, &action, &old) == 0 && old.sa_handler == SIG_DFL);
}

static void raise_it(void)
{
    CHECK(raise(SIGTRAP) == 0);
}

static void handle_many(void (*cause)(void))
{
    install_handler();
    for (int round = 1; round <= ROUNDS; round++) {
        BURN(0.00005);
        cause();
        CHECK(received == round);
    }
    printf("the code is %d\n", last_code);
}

static void handle_raised(void)
{
    handle_many(raise_it);
}

static void handle_breakpoints(void)
{
    handle_many(hit_breakpoint);
}

static void reset_by_libc(void)
{
    CHECK(signal(SIGTRAP, SIG_DFL) == SIG_DFL);
}

static void ignore(void)
{
    CHECK(signal(SIGTRAP, SIG_IGN) == SIG_DFL);
    raise_it();
}

static void reset_one_by_syscall(int number)
{
    uint64_t default_action[4] = {0};
    CHECK(syscall(SYS_rt_sigaction, number, default_action, NULL, KERNEL_MASK_BYTES) == 0);
}

static void reset_by_syscall(void)
{
    reset_one_by_syscall(SIGTRAP);
}

/* This reaches the signals that the C library reserves too. */
static void reset_all_by_syscall(void)
{
    handle_signal(SIGURG, SIG_IGN, 0);
    BURN(0.01);
    for (int number = 1; number <= 64; number++)
        if (number != SIGKILL && number != SIGSTOP)
            reset_one_by_syscall(number);
}

static void read_while_blocked(void)
{
    sigset_t trap = only_signal(SIGTRAP), pending = {0};
    struct signalfd_siginfo details;
    int queue = signalfd(-1, &trap, SFD_NONBLOCK);
    BURN(0.01);
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    raise_it();
    CHECK(read(queue, &details, sizeof details) == sizeof details && details.ssi_code == SI_TKILL);
    BURN(0.01);
    CHECK(read(queue, &details, sizeof details) == -1);
}

static void block_by_libc(void)
{
    mask_signal(SIG_BLOCK, SIGTRAP);
    read_while_blocked();
}

static void block_by_syscall(void)
{
    sigset_t trap = only_signal(SIGTRAP);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &trap, NULL, KERNEL_MASK_BYTES) == 0);
    read_while_blocked();
}

/* A signal that is pending outlasts an exec, and the new program has no handler for it. */
static void execute_while_blocked(void)
{
    mask_signal(SIG_BLOCK, SIGTRAP);
    BURN(0.01);
    CHECK(execle(SELF, "trap_signal", NULL, (char *[]){NULL}) == 0);
}

static const variant variants[] = {{"raise", handle_raised},
                                   {"breakpoint", handle_breakpoints},
                                   {"fatal_raise", raise_it},
                                   {"fatal_breakpoint", hit_breakpoint},
                                   {"reset", reset_by_libc},
                                   {"ignore", ignore},
                                   {"syscall_reset", reset_by_syscall},
                                   {"syscall_reset_all", reset_all_by_syscall},
                                   {"block", block_by_libc},
                                   {"syscall_block", block_by_syscall},
                                   {"exec", execute_while_blocked}};

static void *work_beside(void *unused)
{
    warm_up();
    pthread_barrier_wait(&warmed_up);
    work(2);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        mask_signal(SIG_UNBLOCK, SIGTRAP);
        return 0;
    }
    pthread_barrier_init(&warmed_up, NULL, 2);
    pthread_t thread = start_thread(work_beside, NULL);
    warm_up();
    pthread_barrier_wait(&warmed_up);
    ROW_NAMED(variants, argv[1])->run();
    int expected = received;
    work(2);
    join_thread(thread);
    CHECK(received == expected);
}
