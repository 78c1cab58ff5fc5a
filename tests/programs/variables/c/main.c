/* Each variable is touched a number of times of its own, which tests/system/variables.c lists. */
#include <pthread.h>

#include "shared.h"

struct {
    int id;
    struct cell cells[10];
} grid[5];

int matrix[4][6];
struct particle particles[20];
static long counter;

/* The C library clears it, but with no store that starts at either of these two. */
static __thread struct {
    char lead, read, written, rest[61];
} own;

struct {
    unsigned low : 3, high : 5;
    unsigned char alone : 8;
    union {
        short narrow;
        long wide;
    };
} mixed;

static KEPT void use_globals(void)
{
    static short calls;
    WRITE(grid[3].cells[7].mass);
    REPEAT(50)
    READ(grid[i / 10].cells[i % 10].tag);
    REPEAT(5)
    WRITE(grid[i].id);
    write_ints(matrix[2], 6);
    write_masses(particles, 20);
    REPEAT(7)
    READ(counter);
    REPEAT(9)
    WRITE(calls);
    READ(*(char *)&mixed);
    WRITE(((char *)&mixed)[1]);
    WRITE(((char *)&mixed)[3]);
    WRITE(mixed.wide);
}

static void *work(void *mains_ints)
{
    REPEAT(11)
    WRITE(own.written);
    write_ints(mains_ints, 13);
    return NULL;
}

int main(void)
{
    int lent[13];
    pthread_t thread;
    use_globals();
    use_other_statics();
    use_stack();
    use_heap();
    REPEAT(4)
    READ(own.read);
    return pthread_create(&thread, NULL, work, lent) || pthread_join(thread, NULL);
}
