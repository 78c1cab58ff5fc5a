/* The least that sampling by signal can cost: the agent's event in each thread, FLOOR_FREQUENCY
 * times a second, with a handler that does nothing. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

typedef struct {
    void *(*function)(void *);
    void *argument;
} thread_start;

static void do_nothing(int number)
{
    (void)number;
}

static void sample_this_thread(void)
{
    const char *frequency = getenv("FLOOR_FREQUENCY");
    CHECK(frequency);
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 1000000000 / strtoul(frequency, NULL, 10),
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0 || fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) ||
        fcntl(event, F_SETSIG, SIGURG) || fcntl(event, F_SETFL, O_ASYNC)) {
        perror("perf_event_open");
        _exit(1);
    }
}

__attribute__((constructor)) static void start(void)
{
    signal(SIGURG, do_nothing);
    sample_this_thread();
}

static void *run_thread(void *argument)
{
    thread_start own = *(thread_start *)argument;
    free(argument);
    sample_this_thread();
    return own.function(own.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    thread_start *own = malloc(sizeof *own);
    CHECK(create && own);
    *own = (thread_start){function, argument};
    return create(thread, attributes, run_thread, own);
}
