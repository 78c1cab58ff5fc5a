/* tangled threads | exec COUNT | killed: runs whose parts are easy to mix up. With "threads", three
 * threads work at once, and two of them in phases of their own. With "exec", the program replaces
 * itself that many times. With "killed", it ends by SIGKILL inside a phase. */
#include <pthread.h>
#include <sect.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

static pthread_barrier_t together;

DISTINCT static void lead(void)
{
    BURN(0.02);
}

DISTINCT static void *aside(void *name)
{
    pthread_setname_np(pthread_self(), name);
    SECT_PHASE("aside");
    pthread_barrier_wait(&together);
    BURN(0.04);
    pthread_barrier_wait(&together);
    return NULL;
}

DISTINCT static void *follow(void *name)
{
    pthread_setname_np(pthread_self(), name);
    BURN(0.05);
    return NULL;
}

static void run_steps(void)
{
    SECT_PHASE("outer");
    for (int step = 0; step < 2; step++) {
        SECT_PHASE("step");
        lead();
    }
}

static void run_threads(void)
{
    pthread_t first, second;
    pthread_barrier_init(&together, NULL, 2);
    CHECK(pthread_create(&first, NULL, aside, "side") == 0);
    CHECK(pthread_create(&second, NULL, follow, "follower") == 0);
    pthread_barrier_wait(&together);
    run_steps();
    pthread_barrier_wait(&together);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    if (strcmp(argv[1], "threads") == 0) {
        run_threads();
    } else if (strcmp(argv[1], "exec") == 0) {
        run_steps();
        if (argv[2][0]-- > '0')
            execv(argv[0], argv);
    } else {
        run_steps();
        SECT_PHASE("last");
        lead();
        (void)raise(SIGKILL);
    }
}
