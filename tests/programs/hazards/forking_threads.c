/* Forks from many threads at once, with gigabytes mapped. Some of the children work. */
#include <sys/mman.h>

#include "hazard.h"

static void *keep_forking(void *unused)
{
    for (int i = 0; i < 10; i++) {
        BURN(0.001);
        pid_t child = fork();
        if (child == 0) {
            if (i == 5)
                work(2 * THREADS);
            _exit(0);
        }
        wait_for_success(child);
    }
    return unused;
}

DISTINCT static void work_before_forking(void)
{
    MEASURED(SECOND_FUNCTION)
        work(2);
}

int main(void)
{
    size_t size = (size_t)4 << 30;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += size / 64)
        memory[at] = 1;
    work_before_forking();
    run_in_threads(keep_forking, NULL);
}
