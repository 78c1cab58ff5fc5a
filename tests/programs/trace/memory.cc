/* Allocates in every way, and prints what a trace should say of it. Then it forks, and the child
 * resumes a trace that was started paused. */
#include <cstdint>
#include <malloc.h>
#include <new>
#include <sect.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static char *given(void *block, size_t size, const char *allocator, int line)
{
    printf("+%p %zu %s line %d\n", block, size, allocator, line);
    return static_cast<char *>(block);
}
#define GIVEN(block, size, allocator) given(block, size, allocator, __LINE__)

static char *taken(char *block, size_t size)
{
    printf("-%p %zu\n", block, size);
    return block;
}

DISTINCT static void use_malloc()
{
    char *small = GIVEN(malloc(24), 24, "malloc");
    free(taken(GIVEN(calloc(10, 7), 70, "calloc"), 70));
    free(taken(GIVEN(malloc(1 << 20), 1 << 20, "malloc"), 1 << 20));
    static char *moved = GIVEN(realloc(taken(small, 24), 5000), 5000, "realloc");
    volatile size_t too_much = SIZE_MAX / 2;
    CHECK(!malloc(too_much) && !realloc(moved, too_much));
    free(taken(GIVEN(reallocarray(nullptr, 3, 11), 33, "realloc"), 33));
    free(taken(GIVEN(aligned_alloc(64, 128), 128, "memalign"), 128));
    void *aligned;
    GIVEN(posix_memalign(&aligned, 256, 99) ? nullptr : aligned, 99, "posix_memalign");
    free(taken(static_cast<char *>(aligned), 99));
    free(nullptr);
}

DISTINCT static void use_new()
{
    operator delete(taken(GIVEN(operator new(40), 40, "new"), 40));
    try {
        volatile size_t too_much = SIZE_MAX / 2;
        operator delete(operator new(too_much));
    } catch (const std::bad_alloc &) {
        delete[] taken(GIVEN(new char[17], 17, "new[]"), 17);
    }
    std::align_val_t line{64};
    operator delete(taken(GIVEN(operator new(8, line, std::nothrow), 8, "new"), 8), line);
}

DISTINCT static void use_mmap()
{
    size_t page = getpagesize(), size = 3 * page;
    char *area = GIVEN(mmap(nullptr, size, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size, "mmap");
    munmap(taken(area + page, page), page);
    munmap(taken(area, page), page);
}

int main()
{
    use_malloc();
    use_new();
    use_mmap();
    fflush(stdout);
    if (fork() == 0)
        sect_resume();
    wait(nullptr);
    return 0;
}
