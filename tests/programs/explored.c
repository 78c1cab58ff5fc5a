/* explored [slow | plain | NAME]: a little of all that the explorer shows. "slow" makes solve()
 * three times as long, "plain" marks no phases, and any other NAME is given to a phase, a thread
 * and a counter. */
#include <fcntl.h>
#include <pthread.h>
#include <sect.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

/* This line is embedded in the page: </script><img src=x onerror="document.title='run'"><!-- */

enum { STEPS = 4, TOUCHED_BYTES = 4 << 20 };

static const char *mode = "";

DISTINCT static void parse(void)
{
    BURN(0.04);
}

DISTINCT static void solve(int depth)
{
    if (depth)
        solve(depth - 1);
    else
        BURN(strcmp(mode, "slow") == 0 ? 0.12 : 0.04);
}

DISTINCT static void fill_memory(void)
{
    char *block =
        mmap(NULL, TOUCHED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int zeroes = open("/dev/zero", O_RDONLY);
    for (double until = thread_seconds() + 0.02; thread_seconds() < until;)
        CHECK(read(zeroes, block, TOUCHED_BYTES) > 0);
    close(zeroes);
}

DISTINCT static void *assist(void *name)
{
    pthread_setname_np(pthread_self(), name);
    BURN(0.06);
    return NULL;
}

static void run_without_markers(void)
{
    for (int i = 0; i < 2 * STEPS; i++)
        parse();
    for (int i = 0; i < 2 * STEPS; i++)
        solve(0);
}

static void run_named(const char *name)
{
    SECT_PHASE(name);
    sect_counter(name, 7);
    assist((void *)name);
}

static void run_with_markers(void)
{
    sect_phase_begin("load");
    parse();
    fill_memory();
    sect_phase_end();
    usleep(60 * 1000);

    pthread_t helper;
    CHECK(pthread_create(&helper, NULL, assist, "helper") == 0);
    sect_phase_begin("work");
    for (int step = 0; step < STEPS; step++) {
        SECT_PHASE("step");
        sect_counter("queue-depth", 1e9 + step);
        solve(3);
    }
    sect_phase_end();
    pthread_join(helper, NULL);
    if (fork() == 0)
        parse();
    else
        wait(NULL);
}

int main(int argc, char **argv)
{
    mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "plain") == 0)
        run_without_markers();
    else if (*mode && strcmp(mode, "slow") != 0)
        run_named(mode);
    else
        run_with_markers();
}
