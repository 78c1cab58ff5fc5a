/* Three marked phases that use the caches and the kernel in sharply different ways. */
#include <sect.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

enum { LINE = 64, PAGE = 4096, SMALL = 128 << 10, LARGE = 16 << 20, ACCESSES = 600000 };

static void secret_walk(volatile char *bytes, uint64_t size, int stride)
{
    for (uint64_t i = 0; i < ACCESSES; i++)
        bytes[i * stride % size] += (char)(i * i >> 7);
}

int main(void)
{
    char *bytes = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(bytes, LARGE, MADV_NOHUGEPAGE);
    const struct timespec pause = {0, 100000000};
    const uint64_t sizes[] = {PAGE, LARGE, SMALL};
    for (int i = 0; i < 3; i++) {
        SECT_PHASE(i == 0 ? "secret hits" : i == 1 ? "secret memory" : "secret near");
        secret_walk(bytes, sizes[i], LINE / 4);
        nanosleep(&pause, NULL);
    }
}
