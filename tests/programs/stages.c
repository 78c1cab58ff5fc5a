/* Goes through stages that differ in their code and in how busy they are, and prints its own
 * account of them as JSON: when each began, and its CPU time at many moments. Each argument is a
 * stage: a letter, and its length in seconds. A capital letter also marks it as a phase. */
#include <ctype.h>
#include <sect.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

enum { MOST_MOMENTS = 100000, PAGES = 256 };

static double start, moments[MOST_MOMENTS][2];
static size_t moment_count;

static double note_moment(void)
{
    CHECK(moment_count < MOST_MOMENTS);
    moments[moment_count][1] = thread_seconds();
    return moments[moment_count++][0] = seconds_by(CLOCK_MONOTONIC) - start;
}

static DISTINCT void spin(double seconds)
{
    BURN(seconds);
}

static DISTINCT void crunch(void)
{
    spin(0.001);
}

static DISTINCT void grind(void)
{
    spin(0.001);
}

static DISTINCT void idle_between(void)
{
    for (int i = 0; i < 3; i++) {
        BURN(0.001);
        note_moment();
    }
    usleep(7000);
}

static DISTINCT void touch_pages(void)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    munmap(memory, PAGES * page);
}

static DISTINCT void doze(void)
{
    usleep(20000);
}

/* A loop with two steps is still one steady stage. */
static DISTINCT void mixture(void)
{
    crunch();
    grind();
    grind();
}

static const struct {
    const char *name;
    void (*step)(void);
} stages[] = {{"crunch", crunch},           {"grind", grind}, {"idle_between", idle_between},
              {"touch_pages", touch_pages}, {"doze", doze},   {"mixture", mixture}};

int main(int argc, char **argv)
{
    start = seconds_by(CLOCK_MONOTONIC);
    sect_counter("stage", 0);
    printf("{\"start\": %.9f, \"rows\": [", start);
    for (int i = 1; i < argc; i++) {
        size_t kind = 0;
        while (stages[kind].name[0] != tolower(argv[i][0]))
            CHECK(++kind < sizeof stages / sizeof *stages);
        double begun = note_moment(), length = strtod(argv[i] + 1, NULL);
        /* On a busy machine a stage goes on until it has done some work. */
        double worked = thread_seconds() + (stages[kind].step == doze ? 0 : length / 4);
        printf("%s{\"name\": \"%s\", \"start\": %f}", i > 1 ? ", " : "", stages[kind].name, begun);
        sect_counter("stage", i);
        if (isupper(argv[i][0]))
            sect_phase_begin(stages[kind].name);
        while (note_moment() < begun + length || thread_seconds() < worked)
            stages[kind].step();
        if (isupper(argv[i][0]))
            sect_phase_end();
    }
    printf("], \"moments\": [");
    for (size_t i = 0; i < moment_count; i++)
        printf("%s[%f, %f]", i ? ", " : "", moments[i][0], moments[i][1]);
    puts("]}");
}
