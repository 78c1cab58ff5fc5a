/* Heap memory for the commands. Running out ends the command with one line and status 1, so none
 * of these returns NULL. The agent never uses them. */
#pragma once

#include <stddef.h>

/* Zeroed. Release with free(). */
void *memory_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* As reallocarray(). */
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* For array_extend(). */
void *memory_extend(void *block, size_t *count, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));

/* For array_append(). */
void *memory_append(void *block, size_t *count, size_t *capacity, const void *items, size_t length,
                    size_t size) __attribute__((returns_nonnull));

/* As qsort(), but `items` may be NULL when there are none. */
void memory_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *));
