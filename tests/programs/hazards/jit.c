/* Works in code that it wrote itself. Given a name, it lists that code in /tmp/perf-PID.map. */
#include <stdint.h>
#include <sys/mman.h>

#include "hazard.h"

/* Counts its argument down to zero. */
#ifdef __x86_64__
static const uint8_t code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const uint32_t code[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

static void list_code(const void *start, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    fprintf(map, "%lx %zx %s\n", (uintptr_t)start, sizeof code, name);
    CHECK(fclose(map) == 0 && symlink(path, "map") == 0);
}

int main(int argc, char **argv)
{
    char *memory =
        mmap(NULL, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    __builtin___clear_cache(memory, memory + sizeof code);
    CHECK(mprotect(memory, sizeof code, PROT_EXEC) == 0);
    if (argc == 2)
        list_code(memory, argv[1]);
    MEASURED(FIRST_FUNCTION)
        REPEAT_FOR(work_seconds)
            ((void (*)(long))memory)(200000);
}
