/* markers SCENE: uses the markers in one of several ways. */
#include <pthread.h>
#include <sect.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define WORK(name)                                                                                 \
    DISTINCT static void name(double seconds)                                                      \
    {                                                                                              \
        BURN(seconds);                                                                             \
    }
WORK(before)
WORK(during)
WORK(after)

static void in_thread(void *(*start)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, start, NULL) == 0);
    pthread_join(thread, NULL);
}

static void *work_during(void *unused)
{
    during(0.2);
    return unused;
}

static void pauses(void)
{
    before(0.1);
    sect_pause();
    during(0.1);
    in_thread(work_during);
    sect_resume();
    after(0.2);
}

static void nests(void)
{
    before(0.05);
    for (int i = 0; i < 3; i++) {
        SECT_PHASE("load");
        during(0.03);
        for (int j = 0; j < 2; j++) {
            char name[] = "parse";
            sect_phase_begin(name);
            *(volatile char *)name = 'X';
            during(0.04);
            sect_phase_end();
        }
    }
    SECT_PHASE("parse");
    after(0.1);
}

static void *work_in_own_phase(void *unused)
{
    SECT_PHASE("own");
    after(0.1);
    return unused;
}

static void delegates(void)
{
    SECT_PHASE("parallel");
    in_thread(work_during);
    in_thread(work_in_own_phase);
}

static void forks(void)
{
    SECT_PHASE("outer");
    before(0.1);
    if (fork()) {
        wait(NULL);
        return;
    }
    during(0.2);
    SECT_PHASE("child");
    after(0.1);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Prints bounds on the durations: as timed from just inside the phase, and from just outside. */
static void sleeps(void)
{
    enum { COUNT = 200 };
    static double durations[2][COUNT];
    for (int i = 0; i < COUNT; i++) {
        double outside = seconds_by(CLOCK_MONOTONIC);
        sect_phase_begin("request");
        double inside = seconds_by(CLOCK_MONOTONIC);
        usleep(i % 40 ? 1000 : 30000);
        durations[0][i] = seconds_by(CLOCK_MONOTONIC) - inside;
        sect_phase_end();
        durations[1][i] = seconds_by(CLOCK_MONOTONIC) - outside;
    }
    for (int side = 0; side < 2; side++) {
        double *sorted = durations[side], wall = 0;
        qsort(sorted, COUNT, sizeof *sorted, compare);
        for (int i = 0; i < COUNT; i++)
            wall += sorted[i];
        printf("%c{\"wall\": %.9f, \"median\": %.9f, \"p99\": %.9f}", "[,"[side], wall,
               sorted[COUNT / 2 - 1 + side], sorted[COUNT * 99 / 100 - 1 + side]);
    }
    puts("]");
}

static void hurries(void)
{
    for (int i = 0; i < 2000000; i++) {
        SECT_PHASE("step");
        sect_counter("step", i);
    }
}

static void counts(void)
{
    for (int i = 1; i <= 5; i++)
        sect_counter("queue", i * 1.5);
    sect_counter("balance", -1e300);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"pauses", pauses}, {"nests", nests},   {"delegates", delegates},
                  {"forks", forks},   {"sleeps", sleeps}, {"hurries", hurries},
                  {"counts", counts}};
    CHECK(argc == 2);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    return 2;
}
