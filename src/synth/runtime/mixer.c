#include "synth/runtime/mixer.h"

#include <errno.h>
#include <sys/resource.h>

double mix_instructions(const mix *work)
{
    double instructions = 0;
    for (int id = 0; id < GENERATOR_COUNT; id++)
        instructions += work->steps[id] * generators[id].instructions;
    return instructions;
}

mix mix_scaled(const mix *work, double factor)
{
    mix scaled;
    for (int id = 0; id < GENERATOR_COUNT; id++)
        scaled.steps[id] = work->steps[id] * factor;
    return scaled;
}

/* Each round costs the player a few dozen reads and writes. So work that has very few accesses gets
 * fewer, longer rounds, or the player's accesses would distort its ratios. */
uint64_t mix_rounds(const mix *work)
{
    enum { LONGEST_ROUND = 2000000, READS_IN_ROUND = 400, WRITES_IN_ROUND = 200 };
    double instructions = 0, reads = 0, writes = 0;
    for (int id = 0; id < GENERATOR_COUNT; id++) {
        if (work->steps[id] == 0)
            continue;
        instructions += work->steps[id] * generators[id].instructions;
        reads += work->steps[id] * generators[id].reads;
        writes += work->steps[id] * generators[id].writes;
    }
    double usual = instructions / ROUND_INSTRUCTIONS;
    double affordable = 1 + instructions / LONGEST_ROUND +
                        at_most(reads / READS_IN_ROUND, writes / WRITES_IN_ROUND);
    return (uint64_t)at_most(usual > MIN_ROUNDS ? usual : MIN_ROUNDS, affordable);
}

mixer mixer_start(const areas *memory, unsigned thread)
{
    mixer self;
    for (area_id id = AREA_NONE; id < AREA_COUNT; id++)
        self.walks[id] = areas_walk(memory, id, thread);
    for (int id = 0; id < GENERATOR_COUNT; id++)
        self.owed.steps[id] = 0.5;
    return self;
}

void mixer_play(mixer *self, const mix *round)
{
    for (int id = 0; id < GENERATOR_COUNT; id++) {
        uint64_t steps = round->steps[id] > 0 ? mixer_take(self, round, id) : 0;
        if (steps)
            generators[id].run(steps, &self->walks[generators[id].area]);
    }
}

double clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_until(double seconds)
{
    struct timespec due = {.tv_sec = (time_t)seconds};
    due.tv_nsec = (long)((seconds - (double)due.tv_sec) * 1e9);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
        continue;
}

static double in_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

load_usage kernel_usage(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    double system = in_seconds(usage.ru_stime);
    return (load_usage){in_seconds(usage.ru_utime) + system, system,
                        (double)(usage.ru_minflt + usage.ru_majflt), 1024 * (double)usage.ru_maxrss,
                        (double)(usage.ru_nvcsw + usage.ru_nivcsw)};
}

/* Reading the clock brings the kernel's other sums up to date. */
load_usage thread_usage(void)
{
    double cpu = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    load_usage usage = kernel_usage(RUSAGE_THREAD);
    usage.cpu = cpu;
    return usage;
}

double thread_faults(void)
{
    return kernel_usage(RUSAGE_THREAD).faults;
}
