/* Computes, then sleeps, then fills memory, and prints what the kernel counted for its thread. */
#include <sys/mman.h>
#include <unistd.h>

#include "truth.h"

enum { SLEEPS = 100, BYTES = 64 << 20, SMALLEST_PAGE = 4096 };

int main(void)
{
    BURN(0.2);
    for (int i = 0; i < SLEEPS; i++)
        usleep(500);
    char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, BYTES, MADV_NOHUGEPAGE);
    for (int i = 0; i < BYTES; i += SMALLEST_PAGE)
        ((volatile char *)memory)[i] = 1;
    BURN(0.05);

    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    printf("{\"cpu\": %f, \"user\": %f, \"system\": %f, \"faults\": %ld, \"sleeps\": %ld, "
           "\"filled\": %d}\n",
           thread_seconds(), truth_seconds(usage.ru_utime), truth_seconds(usage.ru_stime),
           usage.ru_minflt + usage.ru_majflt, usage.ru_nvcsw, BYTES);
}
