/* Defines a malloc that must not be re-entered, and takes its first sample inside it. */
#include <stdalign.h>
#include <stdatomic.h>

#include "hazard.h"

enum { ALIGNMENT = 64, SLOW_SIZE = 12345 };

static alignas(ALIGNMENT) char heap[16 << 20];
static atomic_size_t used;
static _Thread_local volatile bool inside;

DISTINCT void *malloc(size_t size)
{
    if (inside)
        abort();
    inside = true;
    if (size == SLOW_SIZE)
        work(2);
    size_t start = atomic_fetch_add(&used, (size / ALIGNMENT + 1) * ALIGNMENT);
    inside = false;
    return start + size <= sizeof heap ? heap + start : NULL;
}

DISTINCT void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    void *fresh = malloc(size);
    return fresh && block ? memmove(fresh, block, size) : fresh;
}

void free(void *block)
{
    (void)block;
    if (inside)
        abort();
}

static void *allocate_slowly(void *unused)
{
    void *volatile block = malloc(SLOW_SIZE);
    free(block);
    return unused;
}

int main(void)
{
    allocate_slowly(NULL);
    join_thread(start_thread(allocate_slowly, NULL));
}
