/* event_loop TURNS: a server whose turns are shorter than the time between samples. Its functions
 * are called in another order than they have in the loop's code. One turn in 30 is slow in
 * execute. It prints the quartiles of its turns' lengths, in seconds. */
#include <poll.h>
#include <unistd.h>

#include "workload.h"

#define STEP(name)                                                                                 \
    static DISTINCT void name(double seconds)                                                      \
    {                                                                                              \
        BURN(seconds);                                                                             \
    }

STEP(parse)
STEP(execute)
STEP(reply)

static DISTINCT void commit(void)
{
    CHECK(usleep(500) == 0);
}

static DISTINCT void await_request(int descriptor)
{
    CHECK(poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1) == 1);
}

static int compare_lengths(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
    static double lengths[10000];
    int ends[2];
    CHECK(argc == 2 && pipe(ends) == 0);
    size_t turns = strtoul(argv[1], NULL, 10);
    CHECK(turns <= sizeof lengths / sizeof *lengths);
    double start = seconds_by(CLOCK_MONOTONIC);
    for (size_t turn = 0; turn < turns; turn++) {
        commit();
        reply(0.0002);
        await_request(ends[1]);
        double end = seconds_by(CLOCK_MONOTONIC);
        lengths[turn] = end - start;
        start = end;
        parse(0.0002);
        execute(turn % 30 ? 0.0002 : 0.008);
    }
    qsort(lengths, turns, sizeof *lengths, compare_lengths);
    printf("%.9f %.9f\n", lengths[turns / 4], lengths[turns * 3 / 4]);
    return 0;
}
