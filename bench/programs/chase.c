/* chase KIB THOUSANDS: takes that many thousand steps around a random cycle of cache lines. */
#include "base/hash.h"
#include "workload.h"

typedef struct {
    _Alignas(64) size_t next;
} line;

DISTINCT static size_t follow(const line *lines, size_t steps)
{
    size_t at = 0;
    while (steps--)
        at = lines[at].next;
    return at;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    size_t count = strtoul(argv[1], NULL, 10) * 1024 / sizeof(line);
    line *lines = aligned_alloc(sizeof(line), count * sizeof(line));
    CHECK(count && lines);
    lines[0].next = 0;
    for (size_t i = 1; i < count; i++) {
        line *before = &lines[hash_mix(i) % i];
        lines[i].next = before->next;
        before->next = i;
    }
    printf("%zu\n", follow(lines, strtoul(argv[2], NULL, 10) * 1000));
    free(lines);
    return 0;
}
