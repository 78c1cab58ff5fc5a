/* The agent's own memcpy and its kin, which compilers call wherever they like, as for copying a
 * struct. The program's may be a sanitizer's, which can deadlock in our signal handler. These are
 * hidden, so only the agent's calls reach them. */
#include <stddef.h>
#include <stdint.h>

#define HIDDEN __attribute__((visibility("hidden"), used))
HIDDEN void *memcpy(void *restrict to, const void *restrict from, size_t size);
HIDDEN void *memmove(void *to, const void *from, size_t size);
HIDDEN void *memset(void *to, int value, size_t size);
HIDDEN int memcmp(const void *left, const void *right, size_t size);

/* The stores are volatile, or the compiler would turn each loop back into a call. */
typedef volatile uint64_t __attribute__((may_alias, aligned(1))) any_word;
typedef volatile uint8_t any_byte;

static void *copy_upward(void *to, const void *from, size_t size)
{
    size_t at = 0;
    for (; at + sizeof(any_word) <= size; at += sizeof(any_word))
        *(any_word *)((char *)to + at) = *(const any_word *)((const char *)from + at);
    for (; at < size; at++)
        ((any_byte *)to)[at] = ((const any_byte *)from)[at];
    return to;
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    return copy_upward(to, from, size);
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return copy_upward(to, from, size);
    while (size--)
        ((any_byte *)to)[size] = ((const any_byte *)from)[size];
    return to;
}

void *memset(void *to, int value, size_t size)
{
    size_t at = 0;
    for (; at + sizeof(any_word) <= size; at += sizeof(any_word))
        *(any_word *)((char *)to + at) = (uint8_t)value * 0x0101010101010101ULL;
    for (; at < size; at++)
        ((any_byte *)to)[at] = (uint8_t)value;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        int difference = ((const any_byte *)left)[at] - ((const any_byte *)right)[at];
        if (difference)
            return difference;
    }
    return 0;
}
