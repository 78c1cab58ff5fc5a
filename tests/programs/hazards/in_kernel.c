/* Spends equal times in system calls, in page faults and in user mode. Writes its own count of its
 * user and system time to the file 'usage'. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "hazard.h"

enum { SIZE = 1 << 20 };

DISTINCT static void read_zeros(void)
{
    static char buffer[SIZE];
    int file = open("/dev/zero", O_RDONLY);
    MEASURED(SECOND_FUNCTION)
        REPEAT_FOR(work_seconds)
            CHECK(read(file, buffer, SIZE) == SIZE);
}

DISTINCT static void touch_pages(void)
{
    MEASURED(THIRD_FUNCTION)
        REPEAT_FOR(work_seconds) {
            char *pages =
                mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            CHECK(pages != MAP_FAILED);
            for (volatile char *page = pages; page < pages + SIZE; page += 4096)
                *page = 1;
            CHECK(munmap(pages, SIZE) == 0);
        }
}

static double in_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(void)
{
    read_zeros();
    touch_pages();
    work(1);
    struct rusage usage;
    FILE *file = fopen("usage", "w");
    CHECK(file && getrusage(RUSAGE_SELF, &usage) == 0);
    fprintf(file, "%f %f\n", in_seconds(usage.ru_utime), in_seconds(usage.ru_stime));
}
