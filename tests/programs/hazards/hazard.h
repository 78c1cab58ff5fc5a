/* What the hazard programs share. Each does something that breaks profilers, checks what it may
 * expect of the system, and spends a known CPU time in work(). */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SELF "/proc/self/exe"

/* Repeats the statement that follows for `seconds` of the thread's CPU time. Like BURN, it
 * seldom reads that clock. */
#define REPEAT_FOR(seconds)                                                                        \
    for (double rest_, deadline_ = thread_seconds() + (seconds);                                   \
         (rest_ = deadline_ - thread_seconds()) > 0;)                                              \
        for (double end_ = seconds_by(CLOCK_MONOTONIC) + rest_; seconds_by(CLOCK_MONOTONIC) < end_;)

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

/* A run that is only there for its output need not work as long. */
static double work_seconds = 0.1;

__attribute__((constructor)) static void choose_work(void)
{
    const char *is_profiled = getenv("IS_PROFILED");
    if (is_profiled && *is_profiled == '0')
        work_seconds = 0.01;
}

/* Does one of `pieces` equal parts of 0.1 s of work. The tests expect it all in the profile. */
DISTINCT __attribute__((unused)) static void work(int pieces)
{
    BURN(work_seconds / pieces);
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
