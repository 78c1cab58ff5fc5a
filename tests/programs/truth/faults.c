/* Takes 60,000 page faults in one function and 20,000 in another, and prints the kernel's count. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "workload.h"

enum { PAGES = 100 };

static size_t page_size;
static char *memory;

#define FAULT(count)                                                                               \
    for (int i = 0; i < (count); i++) {                                                            \
        if (i % PAGES == 0)                                                                        \
            CHECK(madvise(memory, PAGES *page_size, MADV_DONTNEED) == 0);                          \
        ((volatile char *)memory)[i % PAGES * page_size] = 1;                                      \
    }

DISTINCT static void faults_often(void){FAULT(60000)}

DISTINCT static void faults_seldom(void)
{
    FAULT(20000)
}

int main(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    memory =
        mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, PAGES * page_size, MADV_NOHUGEPAGE);
    faults_often();
    faults_seldom();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"total\": %ld}\n", usage.ru_minflt + usage.ru_majflt);
}
