/* Writes to each cell of `cells` a known number of times, in stages that markers and functions set
 * apart, and prints the address of `cells`. */
#include <pthread.h>
#include <sect.h>

#include "workload.h"

static volatile long cells[6];

DISTINCT static void write_cell(int cell, int times)
{
    while (times--)
        cells[cell] = times;
}

DISTINCT static void solve(int depth)
{
    if (depth)
        solve(depth - 1);
    write_cell(3, 100);
}

static void *help(void *unused)
{
    write_cell(2, 20);
    return unused;
}

int main(void)
{
    printf("%p\n", (void *)cells);
    write_cell(0, 1000);
    for (int round = 0; round < 2; round++) {
        SECT_PHASE("load");
        write_cell(1, 10);
        SECT_PHASE("parse");
        sect_counter("round", round + 0.5);
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, help, NULL) == 0);
        pthread_join(thread, NULL);
    }
    solve(2);
    sect_resume();
    write_cell(4, 1000000);
    sect_pause();
    write_cell(5, 50);
    return 0;
}
