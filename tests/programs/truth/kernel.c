/* kernel SECONDS calls|faults: most of the time is the kernel's, and two callers ask for it. */
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "truth.h"

enum { ROUNDS = 5, BYTES = 1 << 20, SMALLEST_PAGE = 4096 };

static bool by_faults;
static int zeros;
static char *memory;

DISTINCT static void enter_kernel(double seconds)
{
    REPEAT_FOR(seconds) {
        if (!by_faults) {
            CHECK(read(zeros, memory, BYTES) == BYTES);
            continue;
        }
        for (int i = 0; i < BYTES; i += SMALLEST_PAGE)
            ((volatile char *)memory)[i] = 1;
        CHECK(madvise(memory, BYTES, MADV_DONTNEED) == 0);
    }
}

DISTINCT static void asks_much(double seconds)
{
    enter_kernel(seconds);
}

DISTINCT static void asks_little(double seconds)
{
    enter_kernel(seconds);
}

DISTINCT static void computes(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    double seconds = truth_duration(argc, argv) / ROUNDS;
    by_faults = strcmp(argv[2], "faults") == 0;
    zeros = open("/dev/zero", O_RDONLY);
    memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(zeros >= 0 && memory != MAP_FAILED);
    for (int round = 0; round < ROUNDS; round++) {
        TIMED(asks_much, 0.6 * seconds);
        TIMED(computes, 0.15 * seconds);
        TIMED(asks_little, 0.25 * seconds);
    }
    truth_print();
}
