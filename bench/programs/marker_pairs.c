/* Prints the CPU time of one begin/end pair, with the loop around it. */
#include <sect.h>

#include "workload.h"

enum { BATCH = 200000 };

int main(void)
{
    double start = thread_seconds();
    long pairs = 0;
    for (; thread_seconds() < start + 0.1; pairs += BATCH)
        for (int i = 0; i < BATCH; i++) {
            sect_phase_begin("request");
            __asm__ volatile("" : : : "memory");
            sect_phase_end();
        }
    printf("ns %.3f\n", (thread_seconds() - start) / (double)pairs * 1e9);
}
