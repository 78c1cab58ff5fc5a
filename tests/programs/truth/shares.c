/* shares SECONDS: three threads run three functions in three phases, each in other proportions. */
#include <sect.h>

#include "truth.h"

enum { ROUNDS = 4 };

typedef struct {
    const char *name;
    double light, medium, heavy; /* Shares of the whole run. */
} plan;

static double round_seconds;

DISTINCT static void light(double share)
{
    BURN(share * round_seconds);
}

DISTINCT static void medium(double share)
{
    BURN(share * round_seconds);
}

DISTINCT static void heavy(double share)
{
    BURN(share * round_seconds);
}

static void run_phase(const char *name, const plan *work, double part)
{
    double start = thread_seconds();
    SECT_PHASE(name);
    TIMED(light, work->light * part);
    TIMED(medium, work->medium * part);
    TIMED(heavy, work->heavy * part);
    truth_add("phase", name, thread_seconds() - start);
}

static void *follow(void *argument)
{
    const plan *work = argument;
    pthread_setname_np(pthread_self(), work->name);
    for (int round = 0; round < ROUNDS; round++) {
        run_phase("load", work, 0.15);
        run_phase("solve", work, 0.6);
        run_phase("store", work, 0.25);
    }
    truth_add("thread", work->name, thread_seconds());
    return NULL;
}

int main(int argc, char **argv)
{
    static plan plans[] = {
        {"first", 0.05, 0.05, 0.1}, {"second", 0, 0.2, 0.1}, {"third", 0.05, 0.05, 0.4}};
    round_seconds = truth_duration(argc, argv) / ROUNDS;
    pthread_t second, third;
    CHECK(pthread_create(&second, NULL, follow, &plans[1]) == 0);
    CHECK(pthread_create(&third, NULL, follow, &plans[2]) == 0);
    follow(&plans[0]);
    pthread_join(second, NULL);
    pthread_join(third, NULL);
    truth_print();
}
