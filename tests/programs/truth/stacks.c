/* stacks ROUTE: reaches `leaf` by a known route that is hard to walk without frame pointers. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile size_t unknown_size = 1000;

DISTINCT static void leaf(void)
{
    BURN(0.15);
}

DISTINCT static int compare(const void *a, const void *b)
{
    leaf();
    return *(const int *)a - *(const int *)b;
}

DISTINCT static void sorts(void)
{
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
}

DISTINCT static void handler(int number)
{
    (void)number;
    leaf(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it only reads a clock. */
}

DISTINCT static void signals(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

DISTINCT static void allocates(void)
{
    KEEP(alloca(unknown_size));
    leaf();
}

/* With both, gcc finds the caller's frame by a DWARF expression. */
DISTINCT static void aligns_and_allocates(void)
{
    _Alignas(256) char block[256];
    KEEP(block);
    KEEP(alloca(unknown_size));
    allocates();
}

DISTINCT static void aligns(void)
{
    _Alignas(128) char block[128];
    KEEP(block);
    aligns_and_allocates();
}

DISTINCT static void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    else
        leaf();
}

DISTINCT static void recurses(void)
{
    descend(5);
}

DISTINCT static void *thread_start(void *unused)
{
    allocates();
    return unused;
}

DISTINCT static void spawns(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, thread_start, NULL) == 0);
    pthread_join(thread, NULL);
}

/* The call is the function's last instruction, so its return address is in the next function. */
DISTINCT __attribute__((noreturn)) static void never_returns(void)
{
    leaf();
    exit(0);
}

DISTINCT static void leaves(void)
{
    never_returns();
}

/* Under LD_BIND_NOT, each of these calls goes through the dynamic linker. */
DISTINCT static void binds(void)
{
    while (thread_seconds() < 0.3)
        for (int i = 0; i < 1000; i++)
            KEEP(sysconf(_SC_PAGESIZE));
}

/* The kernel's code for this has no unwind tables on Arm. */
DISTINCT static void reads_clock(void)
{
    struct timespec now;
    while (thread_seconds() < 0.15)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Calls its argument from a frame with a frame pointer. */
static const uint32_t relay_code[] = {
#ifdef __x86_64__
    0xe5894855, 0xc35dd7ff /* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
#else
    0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 /* stp; mov; blr x0; ldp; ret */
#endif
};

DISTINCT static void generates(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, relay_code, sizeof relay_code);
    __builtin___clear_cache(code, code + sizeof relay_code);
    ((void (*)(void (*)(void)))code)(allocates);
}

/* Its code shows neither its start nor a return, so only tables tell its frame. */
DISTINCT static void runs_far(void)
{
    __asm__ volatile(".rept 20000\nnop\n.endr");
    leaf();
    __asm__ volatile(".rept 20000\nnop\n.endr");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*take)(void);
    } routes[] = {{"sorts", sorts},         {"signals", signals},   {"allocates", allocates},
                  {"aligns", aligns},       {"recurses", recurses}, {"spawns", spawns},
                  {"leaves", leaves},       {"binds", binds},       {"reads_clock", reads_clock},
                  {"generates", generates}, {"runs_far", runs_far}};
    CHECK(argc == 2);
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (strcmp(argv[1], routes[i].name) == 0) {
            routes[i].take();
            return 0;
        }
    return 2;
}
