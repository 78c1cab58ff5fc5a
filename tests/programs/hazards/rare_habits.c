/* Does what its argument names: things that few programs do, and that a preloaded library can
 * break. */
#include <linux/io_uring.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "sandbox.h"

static char **arguments;

/* The title may take all the room up to the end of the last variable. */
static void set_title(void)
{
    char **last = environ;
    while (last[1])
        last++;
    size_t room = (size_t)(*last + strlen(*last) - arguments[0]);
    CHECK(clearenv() == 0);
    memset(arguments[0], 0, room);
}

/* The C library's usleep() never calls the program's nanosleep(). */
int nanosleep(const struct timespec *duration, struct timespec *rest)
{
    (void)rest;
    return usleep((useconds_t)(duration->tv_nsec / 1000));
}

static void sleep_by_own_function(void)
{
    CHECK(usleep(1) == 0);
}

static void ask_to_be_traced(void)
{
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        BURN(work_seconds / 5);
        _exit(0);
    }
    wait_for_success(child);
}

static void do_nothing(int number)
{
    (void)number;
}

static void notify(union sigval unused)
{
    (void)unused;
}

static void let_the_library_make_a_thread(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify};
    handle_signal(SIGURG, do_nothing, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
}

static sigjmp_buf coroutine, maker;

static void become_coroutine(int number)
{
    volatile int locals[64];
    for (size_t i = 0; i < COUNT_OF(locals); i++)
        locals[i] = number;
    if (!sigsetjmp(coroutine, false))
        return;
    for (size_t i = 0; i < COUNT_OF(locals); i++)
        CHECK(locals[i] == SIGUSR1);
    siglongjmp(maker, 1);
}

static void make_one_coroutine(void)
{
    static char stack[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    CHECK(raise(SIGUSR1) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    if (!sigsetjmp(maker, false))
        siglongjmp(coroutine, 1);
}

static void make_coroutines(void)
{
    handle_signal(SIGUSR1, become_coroutine, SA_ONSTACK);
    REPEAT_FOR(work_seconds / 2)
        make_one_coroutine();
}

/* Each wait is for a long read, which a tick can find in the kernel, and for a timer. */
static void wait_on_a_ring(void)
{
    static char buffer[4 << 20];
    struct io_uring_params shape = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 2, &shape), zeros = open("/dev/zero", O_RDONLY);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entries =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    CHECK(queues != MAP_FAILED && entries != MAP_FAILED);
#define FIELD(offset) (*(_Atomic unsigned *)(queues + shape.offset))
    FIELD(sq_off.array + sizeof(unsigned)) = 1;
    for (int round = 0; round < 100; round++) {
        CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 2000000}}, NULL) == 0);
        entries[0] = (struct io_uring_sqe){
            .opcode = IORING_OP_READ, .fd = zeros, .addr = (uintptr_t)buffer, .len = sizeof buffer};
        entries[1] = (struct io_uring_sqe){
            .opcode = IORING_OP_READ, .fd = timer, .addr = (uintptr_t)buffer, .len = 8};
        FIELD(sq_off.tail) += 2;
        CHECK(syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS, NULL, 0) == 2);
        FIELD(cq_off.head) += 2;
        CHECK(FIELD(cq_off.tail) == FIELD(cq_off.head));
    }
}

static void spawn_with_earlier_environment(void)
{
    static char *earlier[1024];
    for (size_t i = 0; environ[i] && i + 1 < COUNT_OF(earlier); i++)
        earlier[i] = environ[i];
    struct sock_filter rules[] = {LOAD_CALL, ON_CALL(timer_create, SECCOMP_RET_KILL_PROCESS),
                                  OTHERWISE(SECCOMP_RET_ALLOW)};
    install_filter(rules, COUNT_OF(rules));
    pid_t child = 0;
    CHECK(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, earlier) == 0);
    wait_for_success(child);
}

static volatile sig_atomic_t has_rung;

static void ring_bell(int number)
{
    has_rung = number;
}

static void refuse_to_queue_signals(void)
{
    struct sock_filter rules[] = {LOAD_CALL, ON_CALL(rt_tgsigqueueinfo, SECCOMP_RET_ERRNO | EPERM),
                                  OTHERWISE(SECCOMP_RET_ALLOW)};
    install_filter(rules, COUNT_OF(rules));
    handle_signal(SIGALRM, ring_bell, 0);
    for (int round = 0; round < 300; round++) {
        has_rung = false;
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100}}, NULL) == 0);
        for (double end = seconds_by(CLOCK_MONOTONIC) + 10; !has_rung;)
            CHECK(seconds_by(CLOCK_MONOTONIC) < end);
    }
}

static const variant variants[] = {
    {"title", set_title},
    {"nanosleep", sleep_by_own_function},
    {"traced", ask_to_be_traced},
    {"library_thread", let_the_library_make_a_thread},
    {"coroutines", make_coroutines},
    {"ring", wait_on_a_ring},
    {"spawn", spawn_with_earlier_environment},
    {"no_queue", refuse_to_queue_signals},
};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    arguments = argv;
    ROW_NAMED(variants, argv[1])->run();
    work(1);
}
