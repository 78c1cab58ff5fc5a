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
enum { SAMPLES = 150, PERIOD_NS = 30 * NS_PER_US };
/* A share of LANDING_TRUSTED gives so few misses once in a thousand times, so the test ends early.
 */
enum { FIRST_SAMPLES = 40, FEW_MISSES = 2 };
/* A round takes about half a millisecond. The limits are for signals that are slow or absent. */
enum { LINES = 4096, MOST_ROUNDS = 1000, MOST_SIGNALS = 1000 };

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

static volatile sig_atomic_t signals, in_loop, after_load;
static timer_t timer;

static bool is_decided(void)
{
    return in_loop >= SAMPLES || (in_loop >= FIRST_SAMPLES && in_loop - after_load <= FEW_MISSES);
}

/* A periodic timer would never let the loop run where a signal takes longer than the period. */
static void ask_for_sample(void)
{
    if (!is_decided() && signals < MOST_SIGNALS)
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = PERIOD_NS}, NULL);
}

/* A signal that comes before the loop has taken another step tells nothing new. */
static void count_sample(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)signal;
    static greg_t last_steps;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t at = (uintptr_t)registers[REG_RIP];
    if (at >= (uintptr_t)landing_loop && at < (uintptr_t)landing_end &&
        registers[REG_RSI] != last_steps) {
        last_steps = registers[REG_RSI];
        in_loop++;
        after_load += at == (uintptr_t)landing_after_load;
    }
    signals++;
    ask_for_sample();
}

/* Each round flushes its lines from the caches first, so every load waits for memory. */
static void chase(void)
{
    static line lines[LINES];
    for (unsigned i = 0; i < LINES; i++) /* One cycle, with no stride to predict. */
        lines[i].next = &lines[(i * 1237 + 1) % LINES];
    signals = in_loop = after_load = 0;
    ask_for_sample();
    for (unsigned round = 0; round < MOST_ROUNDS && signals < MOST_SIGNALS && !is_decided();
         round++) {
        for (unsigned i = 0; i < LINES; i++)
            __builtin_ia32_clflush(&lines[i]);
        __builtin_ia32_mfence();
        landing_chase(lines, LINES);
    }
}

double landing_measure(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMAX};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer))
        return NAN;
    struct sigaction action;
    sigset_t ours, mask;
    sigemptyset(&ours);
    sigaddset(&ours, SIGRTMAX);
    sigaction(SIGRTMAX, &(struct sigaction){.sa_sigaction = count_sample, .sa_flags = SA_SIGINFO},
              &action);
    pthread_sigmask(SIG_UNBLOCK, &ours, &mask);
    chase();
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    sigaction(SIGRTMAX, &action, NULL);
    return is_decided() ? (double)after_load / in_loop : NAN;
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
