/* Memory that is released all at once. A zeroed arena is empty and ready. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct {
    struct arena_block *newest;
    size_t used;
} arena;

/* Zeroed, and aligned for any type. */
void *arena_allocate(arena *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* Copies `length` bytes and ends them with a NUL. */
char *arena_copy(arena *memory, const char *bytes, size_t length) __attribute__((returns_nonnull));
char *arena_string(arena *memory, const char *string) __attribute__((returns_nonnull));

/* Copies an array, which may be NULL if it is empty. */
void *arena_clone(arena *memory, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

char *arena_format(arena *memory, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
char *arena_format_list(arena *memory, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), returns_nonnull));

void arena_free(arena *memory);
