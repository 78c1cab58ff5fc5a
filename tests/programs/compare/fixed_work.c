/* Three functions that each do a fixed amount of work, however long it takes.
 * Usage: fixed_work ROUNDS MIX SCATTER DIVIDE, where the last three are amounts in all rounds
 * together. 100 of each takes about 0.1 s. */
#include <sect.h>
#include <stdint.h>

#include "workload.h"

enum { CELLS = 1 << 16 };

static uint32_t cells[CELLS];
static volatile double sink;

DISTINCT static void mix(long steps)
{
    uint64_t state = 1;
    for (long i = 0; i < steps; i++)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + i;
    sink = (double)state;
}

DISTINCT static void scatter(long steps)
{
    uint32_t state = 1;
    for (long i = 0; i < steps; i++) {
        state = state * 1664525 + 1013904223;
        cells[state >> 16] += cells[(state >> 8) % CELLS] ^ i;
    }
    sink = cells[0];
}

DISTINCT static void divide(long steps)
{
    double value = 1;
    for (long i = 0; i < steps; i++)
        value = 1 + 1 / value;
    sink = value;
}

int main(int argc, char **argv)
{
    CHECK(argc == 5);
    long rounds = strtol(argv[1], NULL, 10);
    for (long round = 0; round < rounds; round++) {
        sect_phase_begin("first");
        mix(strtol(argv[2], NULL, 10) * 500000 / rounds);
        sect_phase_end();
        sect_phase_begin("second");
        scatter(strtol(argv[3], NULL, 10) * 600000 / rounds);
        divide(strtol(argv[4], NULL, 10) * 160000 / rounds);
        sect_phase_end();
    }
    return 0;
}
