/* neighbour MEGABYTES CPU_SECONDS REST_SECONDS: fills that memory, works, says so, and rests. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    size_t size = (strtoul(argv[1], NULL, 10) << 20) + 1;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memset(memory, 1, size);
    BURN(strtod(argv[2], NULL) - thread_seconds());
    printf("%d\n", getpid());
    fflush(stdout);
    usleep((useconds_t)(strtod(argv[3], NULL) * 1e6));
    return 0;
}
