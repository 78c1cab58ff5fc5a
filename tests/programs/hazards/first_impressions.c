/* Prints what a program can see of its own state without looking for a profiler. */
#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "hazard.h"

static void *print_thread_state(void *unused)
{
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    printf("signal stack: flags %d, size %zu\n", stack.ss_flags, stack.ss_size);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("signal %d: default %d, flags %#x, blocked %d\n", number,
                   action.sa_handler == SIG_DFL, action.sa_flags, is_blocked(number));
    }
    char name[16];
    prctl(PR_GET_NAME, name);
    printf("name %s, floating-point flags %d\n", name, fetestexcept(FE_INVALID | FE_DIVBYZERO));
    return unused;
}

static void print_process_state(void)
{
    printf("threads %ld, next descriptor %d\n", status_field("Threads:"), dup(STDIN_FILENO));
    printf("umask %o, locale %s\n", umask(022), setlocale(LC_ALL, NULL));
    printf("children: %d\n", waitpid(-1, NULL, WNOHANG | __WALL));
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        CHECK(getrlimit(resource, &limit) == 0);
        printf("limit %d: %lu\n", resource, limit.rlim_cur);
    }
}

int main(void)
{
    printf("errno %d\n", errno);
    printf("dlerror: %s\n", dlerror() ?: "none");
    print_process_state();
    work(1);
    print_process_state();
    print_thread_state(NULL);

    CHECK(!dlopen("/nonexistent", RTLD_NOW));
    join_thread(start_thread(print_thread_state, NULL));
    printf("dlerror: %s\n", dlerror() ?: "none");
}
