#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *block)
{
    if (!block) {
        fprintf(stderr, "%s: out of memory: raise the limit, or use a smaller input\n",
                program_invocation_short_name);
        exit(1);
    }
    return block;
}

void *memory_allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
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
