/* neighbour FILE COMMAND...: sorts a megabyte of numbers over and over for as long as the command
 * runs, and then writes two lines to the file: 'rate N', how many sorts it did in a second, and
 * 'share N', the part of the time for which it had the CPU. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/order.h"
#include "workload.h"

enum { NUMBERS = 1 << 17 };

static void sort_once(void)
{
    static double numbers[NUMBERS];
    srandom(1);
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = (double)random();
    qsort(numbers, NUMBERS, sizeof *numbers, order_double);
}

int main(int argc, char **argv)
{
    pid_t child;
    CHECK(argc > 2 && posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) == 0);
    double start = seconds_by(CLOCK_MONOTONIC);
    int status, sorts = 0;
    for (; waitpid(child, &status, WNOHANG) == 0; sorts++)
        sort_once();
    FILE *out = fopen(argv[1], "w");
    CHECK(out);
    double seconds = seconds_by(CLOCK_MONOTONIC) - start;
    fprintf(out, "rate %f\nshare %f\n", sorts / seconds, thread_seconds() / seconds);
    return fclose(out) || status;
}
