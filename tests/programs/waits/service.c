/* A server's life in stages: each argument but the first is "NAME:STEPS", or "NAME:FILE" to go on
 * until that file exists. A step works in the function of that name and then sleeps. The first
 * argument is a file that gets a line of JSON for each step, with its times by the wall clock. */
#include <sect.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

#define WORK_SECONDS 0.006
enum { REST_US = 12000 };

DISTINCT static void early(void)
{
    BURN(WORK_SECONDS);
}

DISTINCT static void late(void)
{
    BURN(WORK_SECONDS);
}

DISTINCT static void rest(void)
{
    CHECK(usleep(REST_US) == 0);
}

static void take_step(FILE *log, const char *name)
{
    static double cpu_before;
    double start = seconds_by(CLOCK_REALTIME);
    sect_phase_begin("step");
    strcmp(name, "early") ? late() : early();
    rest();
    sect_phase_end();
    double cpu = thread_seconds();
    fprintf(log, "{\"name\": \"%s\", \"start\": %f, \"end\": %f, \"cpu\": %f}\n", name, start,
            seconds_by(CLOCK_REALTIME), cpu - cpu_before);
    fflush(log);
    cpu_before = cpu;
}

int main(int argc, char **argv)
{
    FILE *log = fopen(argv[1], "w");
    CHECK(log);
    SECT_PHASE("serve");
    sect_counter("stages", argc - 2);
    for (int i = 2; i < argc; i++) {
        char *until = argv[i];
        const char *name = strsep(&until, ":");
        long steps = strtol(until, NULL, 10);
        for (long step = 0; steps ? step < steps : access(until, F_OK); step++)
            take_step(log, name);
    }
    return 7;
}
