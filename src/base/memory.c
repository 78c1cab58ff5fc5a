#include "base/memory.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void *checked(void *block)
{
    if (!block) {
        fprintf(stderr, "%s: out of memory: raise the limit, or use a smaller input\n",
                program_invocation_short_name);
        exit(1);
    }
    return block;
}

/* Large tables are accessed at random, and with small pages most of their time goes to TLB
 * misses. */
static void *prefer_huge_pages(void *block, size_t bytes)
{
    enum { PAGE = 4096, LARGE = 4 << 20 };
    size_t offset = (uintptr_t)block % PAGE;
    if (bytes >= LARGE)
        madvise((char *)block - offset, bytes + offset, MADV_HUGEPAGE);
    return block;
}

void *memory_allocate(size_t count, size_t size)
{
    return prefer_huge_pages(checked(calloc(count ? count : 1, size)), count * size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size));
}

void *memory_extend(void *block, size_t *count, size_t *capacity, size_t wanted, size_t size)
{
    if (wanted > *capacity) {
        *capacity = wanted + wanted / 2;
        block = memory_resize(block, *capacity, size);
    }
    memset((char *)block + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
    return block;
}

void *memory_append(void *block, size_t *count, size_t *capacity, const void *items, size_t length,
                    size_t size)
{
    if (!block || *count + length > *capacity) {
        *capacity = 2 * (*count + length);
        block = memory_resize(block, *capacity, size);
    }
    if (length)
        memcpy((char *)block + *count * size, items, length * size);
    *count += length;
    return block;
}

void memory_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count)
        qsort(items, count, size, compare);
}
