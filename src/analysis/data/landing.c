#include "analysis/data/landing.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

#ifdef __x86_64__
/* With this many, a true share of 0.9 is six standard errors above LANDING_TRUSTED. */
enum { SAMPLES = 150, PERIOD_NS = 50 * NS_PER_US };
/* A round takes about half a millisecond. The limit is for a timer that never fires. */
enum { LINES = 4096, MOST_ROUNDS = 1000 };

typedef struct line {
    _Alignas(64) struct line *next;
} line;

extern const char landing_loop[], landing_after_load[], landing_end[];
void landing_chase(const line *first, uint64_t steps);

/* The load, and then work that does not need it, in which a late sample would land. */
__asm__(".pushsection .text\n"
        "landing_chase:\n"
        "landing_loop: mov (%rdi), %rdi\n"
        "landing_after_load:\n"
        ".rept 6\n add $1, %rax\n add $1, %rcx\n .endr\n"
        "sub $1, %rsi\n jnz landing_loop\n"
        "landing_end: ret\n"
        ".popsection");

static volatile sig_atomic_t in_loop, after_load;

static void count_sample(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)signal;
    uintptr_t at = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    in_loop += at >= (uintptr_t)landing_loop && at < (uintptr_t)landing_end;
    after_load += at == (uintptr_t)landing_after_load;
}

/* Each round flushes its lines from the caches first, so every load waits for memory. */
static void chase_with(timer_t timer)
{
    static line lines[LINES];
    for (unsigned i = 0; i < LINES; i++) /* One cycle, with no stride to predict. */
        lines[i].next = &lines[(i * 1237 + 1) % LINES];
    in_loop = after_load = 0;
    for (unsigned round = 0; round < MOST_ROUNDS && in_loop < SAMPLES; round++) {
        for (unsigned i = 0; i < LINES; i++)
            __builtin_ia32_clflush(&lines[i]);
        __builtin_ia32_mfence();
        struct timespec period = {.tv_nsec = PERIOD_NS};
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
        landing_chase(lines, LINES);
        timer_settime(timer, 0, &(struct itimerspec){0}, NULL);
    }
}

double landing_measure(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMAX};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer))
        return NAN;
    struct sigaction action;
    sigset_t ours, mask;
    sigemptyset(&ours);
    sigaddset(&ours, SIGRTMAX);
    sigaction(SIGRTMAX, &(struct sigaction){.sa_sigaction = count_sample, .sa_flags = SA_SIGINFO},
              &action);
    pthread_sigmask(SIG_UNBLOCK, &ours, &mask);
    chase_with(timer);
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    sigaction(SIGRTMAX, &action, NULL);
    return in_loop < SAMPLES ? NAN : (double)after_load / in_loop;
}
#else
double landing_measure(void)
{
    return NAN;
}
#endif

static int open_result(const char *directory, int flags)
{
    arena scratch = {0};
    int file = open(arena_format(&scratch, "%s/" RECORDING_LANDING_FILE, directory),
                    flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    arena_free(&scratch);
    return file;
}

void landing_save(const recording *run, const char *directory)
{
    struct utsname machine;
    bool ran_here = false;
    uname(&machine);
    array_each(process, &run->processes)
        ran_here |= process->flags & PROCESS_DATA && strcmp(process->host, machine.nodename) == 0;
    int file = ran_here ? open_result(directory, O_WRONLY | O_CREAT | O_EXCL) : -1;
    if (file < 0)
        return;
    double share = landing_measure();
    char digits[8];
    text percent = TEXT_IN(digits);
    if (!isnan(share))
        text_add_decimal(&percent, (uint64_t)(100 * share), 0);
    (void)!write(file, digits, percent.length); /* An empty file reads as not tested. */
    close(file);
}

const char *landing_doubt(const char *directory, arena *memory)
{
    char digits[8] = "";
    int file = open_result(directory, O_RDONLY);
    uint64_t percent;
    bool is_known = file >= 0 && read(file, digits, sizeof digits - 1) > 0 &&
                    units_parse_count(digits, &percent);
    if (file >= 0)
        close(file);
    if (!is_known)
        return "where samples land on this run's processor was not tested: run 'sect doctor' there "
               "before you trust time by data";
    if ((double)percent >= 100 * LANDING_TRUSTED)
        return NULL;
    return arena_format(memory,
                        "time by data cannot be trusted on this run's processor, where only %u%% "
                        "of a test's samples landed just after the slow load: use 'sect trace'",
                        (unsigned)percent);
}
