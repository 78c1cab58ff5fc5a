/* The least that a sample can cost: the agent's event interrupts each thread, INTERRUPT_FREQUENCY
 * times a second, and nothing more happens. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

typedef struct {
    void *(*function)(void *);
    void *argument;
} thread_start;

static void sample_this_thread(void)
{
    const char *frequency = getenv("INTERRUPT_FREQUENCY");
    CHECK(frequency);
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 1000000000 / strtoul(frequency, NULL, 10),
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    if (syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) < 0) {
        perror("perf_event_open");
        _exit(1);
    }
}

__attribute__((constructor)) static void start(void)
{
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
