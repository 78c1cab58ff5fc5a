#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Large enough that malloc() is rare, and small enough that a short-lived arena is cheap. */
enum { BLOCK_BYTES = 64 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

void *arena_allocate(arena *memory, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX / 2; /* Too large to allocate, so memory_allocate() reports it. */
    bytes = (bytes + alignof(max_align_t) - 1) & -alignof(max_align_t);

    if (!memory->newest || bytes > memory->newest->size - memory->used) {
        size_t block_size = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        struct arena_block *block = memory_allocate(1, sizeof *block + block_size);
        block->older = memory->newest;
        block->size = block_size;
        *memory = (arena){.newest = block};
    }
    memory->used += bytes;
    return memory->newest->bytes + memory->used - bytes;
}

char *arena_copy(arena *memory, const char *bytes, size_t length)
{
    return memcpy(arena_allocate(memory, length + 1, 1), bytes, length);
}

char *arena_string(arena *memory, const char *string)
{
    return arena_copy(memory, string, strlen(string));
}

void *arena_clone(arena *memory, const void *items, size_t count, size_t size)
{
    void *copy = arena_allocate(memory, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_format_list(arena *memory, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);

    char *result = arena_allocate(memory, size, 1);
    vsnprintf(result, size, format, arguments);
    return result;
}

char *arena_format(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *result = arena_format_list(memory, format, arguments);
    va_end(arguments);
    return result;
}

void arena_free(arena *memory)
{
    while (memory->newest) {
        struct arena_block *block = memory->newest;
        memory->newest = block->older;
        free(block);
    }
}
