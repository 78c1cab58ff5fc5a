#include <stdio.h>

#include "../c/shared.h" /* A second spelling of one path. */

static __attribute__((noinline)) int twin(int value)
{
    for (int i = 0; i < value; i++)
        value -= mix(i);
    return value;
}

__attribute__((noinline)) void complain(int value)
{
    fprintf(stderr, "%d\n", value);
}

__attribute__((noinline)) int other_entry(int count)
{
    return twin(count) + mix_twice(count);
}

/* Discarded by --gc-sections, and long enough that its debug information, which the linker points
 * at address 0, then overlaps real code. */
void never_called(void);
void never_called(void)
{
    sink = mix(sink);
    __asm__ volatile(".skip 20000");
    sink = mix(sink);
}
