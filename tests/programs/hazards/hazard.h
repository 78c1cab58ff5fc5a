/* What the hazard programs share. Each does something that breaks profilers, checks what it may
 * expect of the system, and spends a known CPU time in work(). */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hazards/measured.h"
#include "workload.h"

/* What a program does where the C library lacks these. */
#if !__GLIBC_PREREQ(2, 34)
#define _Fork fork
#define close_range(first, last, flags) (close(first) || close(last))
#define execveat(directory, path, arguments, variables, flags) execve(path, arguments, variables)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SELF "/proc/self/exe"

/* The row of `table` whose `name` is `wanted`. */
#define ROW_NAMED(table, wanted)                                                                   \
    ({                                                                                             \
        size_t row_ = 0;                                                                           \
        while (row_ < COUNT_OF(table) && strcmp((table)[row_].name, wanted))                       \
            row_++;                                                                                \
        CHECK(row_ < COUNT_OF(table));                                                             \
        &(table)[row_];                                                                            \
    })

/* One way to run a program that has several. */
typedef struct {
    const char *name;
    void (*run)(void);
} variant;

/* Lines must survive a crash, and not be repeated by a fork. */
__attribute__((constructor)) static void print_by_lines(void)
{
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
}

/* The harness chooses it. A run that is only there for its output works for less. */
static double work_seconds = 0.1;
static measured_work *measurements;

__attribute__((constructor)) static void meet_harness(void)
{
    /* One hazard has a getenv of its own. */
    const char *seconds = secure_getenv("WORK_SECONDS"), *path = secure_getenv("MEASUREMENTS");
    if (seconds)
        work_seconds = strtod(seconds, NULL);
    if (!path)
        return;
    int error = errno, file = open(path, O_RDWR);
    void *shared = mmap(NULL, MEASURED_FUNCTIONS * sizeof *measurements, PROT_READ | PROT_WRITE,
                        MAP_SHARED, file, 0);
    CHECK(shared != MAP_FAILED && close(file) == 0);
    measurements = (measured_work *)shared;
    errno = error;
}

static inline measured_work read_clocks(void)
{
    /* The kernel's id for the calling thread's user and system time: CPUCLOCK_PROF, by thread. */
    const clockid_t tick_clock = -4;
    measured_work now = {(int64_t)(thread_seconds() * 1e9), (int64_t)(seconds_by(tick_clock) * 1e9),
                         1};
    return now;
}

static inline void add_measurement(int function, measured_work start)
{
    if (!measurements)
        return;
    measured_work end = read_clocks(), *sum = &measurements[function];
    __atomic_add_fetch(&sum->cpu_ns, end.cpu_ns - start.cpu_ns, __ATOMIC_RELAXED);
    __atomic_add_fetch(&sum->tick_ns, end.tick_ns - start.tick_ns, __ATOMIC_RELAXED);
    __atomic_add_fetch(&sum->stretches, 1, __ATOMIC_RELAXED);
}

/* Tells the harness how long the statement that follows took. */
#define MEASURED(function)                                                                         \
    for (measured_work start_ = read_clocks(); start_.stretches--;                                 \
         add_measurement(function, start_))

/* Does one of `pieces` equal parts of the work. The tests expect it all in the profile. */
DISTINCT __attribute__((unused)) static void work(int pieces)
{
    MEASURED(FIRST_FUNCTION)
        BURN(work_seconds / pieces);
}

/* Outlasts the 50 ms of a thread's CPU time after which the agent may change its source. */
DISTINCT __attribute__((unused)) static void warm_up(void)
{
    BURN(0.7 * work_seconds);
}

static inline pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

enum { THREADS = 4 };

static inline void run_in_threads(void *(*routine)(void *), void *argument)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(routine, argument);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

static inline void wait_for_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static inline void handle_signal(int number, void (*handler)(int), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline sigset_t only_signal(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static inline void mask_signal(int how, int number)
{
    sigset_t set = only_signal(number);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static inline sigset_t block_all_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    return all;
}

static inline bool is_blocked(int number)
{
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    return sigismember(&mask, number);
}

/* A number from /proc/self/status, such as "VmSize:". */
static inline long status_field(const char *label)
{
    char status[4096] = "";
    int file = open("/proc/self/status", O_RDONLY);
    CHECK(read(file, status, sizeof status - 1) > 0 && close(file) == 0);
    const char *line = strstr(status, label);
    CHECK(line);
    return strtol(line + strlen(label), NULL, 10);
}
