/* phases LENGTH: fixed work in phases that have little in common, twice over. Each takes some
 * milliseconds, and up to ten million instructions, for each unit of the length. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

enum { WORDS_A_UNIT = 1 << 18, LARGE_PRIME = 1000003 };

#ifdef __aarch64__
#define JUMP "b"
#else
#define JUMP "jmp"
#endif

static volatile uint64_t result;

static void calculate(size_t length)
{
    uint64_t value = 1;
    for (size_t step = 0; step < length * 1500000; step++)
        value = value * value + step;
    result = value;
}

static void fill(volatile uint64_t *table, size_t words)
{
    for (size_t i = 0; i < words; i++)
        table[i] = i;
}

static void look_up(const volatile uint64_t *table, size_t words)
{
    for (size_t i = 0; i < words; i++)
        result += table[i * LARGE_PRIME % words];
}

/* Longer than an instruction cache. */
static void run_long_code(size_t length)
{
    for (size_t pass = 0; pass < length * 200; pass++)
        __asm__ volatile(".rept 4096\n nop\n nop\n nop\n nop\n" JUMP
                         " 1f\n .balign 16\n 1:\n .endr");
}

static void call_kernel(size_t length)
{
    static char buffer[1 << 16];
    int random = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    CHECK(random >= 0);
    for (size_t call = 0; call < length * 25; call++)
        CHECK(read(random, buffer, sizeof buffer) > 0);
    close(random);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    size_t length = strtoul(argv[1], NULL, 10), words = length * WORDS_A_UNIT;
    for (int round = 0; round < 2; round++) {
        calculate(length);
        uint64_t *table = mmap(NULL, words * sizeof *table, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(table != MAP_FAILED);
        fill(table, words);
        look_up(table, words);
        usleep(length * 4000);
        munmap(table, words * sizeof *table);
        run_long_code(length);
        call_kernel(length);
    }
    return 0;
}
