/* bursts SECONDS LONG_MS: like a server. It wakes for requests of 0.2 ms, in which it parses and
 * then answers. If LONG_MS is not 0, half of its time goes to jobs of that length between the
 * requests. */
#include <unistd.h>

#include "truth.h"

static const double request_seconds = 200e-6;

/* BURN() would overshoot so short a time. */
static inline __attribute__((always_inline)) void spin(double seconds)
{
    for (double until = thread_seconds() + seconds; thread_seconds() < until;)
        for (volatile int i = 0; i < 2000; i++)
            continue;
}

DISTINCT static void parses(double seconds)
{
    spin(seconds);
}

DISTINCT static void answers(double seconds)
{
    spin(seconds);
}

DISTINCT static void long_job(double seconds)
{
    spin(seconds);
}

DISTINCT static void waits(void)
{
    usleep(100 + (unsigned)random() % 200);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    double seconds = truth_duration(argc, argv), job = strtod(argv[2], NULL) / 1000;
    double owed = 0;
    while (thread_seconds() < seconds) {
        TIMED(waits);
        TIMED(parses, 0.3 * request_seconds);
        TIMED(answers, 0.7 * request_seconds);
        if (job > 0 && owed >= job) {
            TIMED(long_job, job);
            owed -= job;
        }
        owed += request_seconds;
    }
    truth_print();
}
