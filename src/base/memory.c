#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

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
