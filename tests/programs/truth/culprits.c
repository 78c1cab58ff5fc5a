/* Five loops that each wait for one piece of data, in a phase each. It prints their CPU seconds.
 * The argument is about how many milliseconds each gets. */
#include <pthread.h>
#include <sect.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* Each array has 64 MiB, which is more than most caches hold. */
enum { COUNT = 1 << 20, STEPS = 1 << 15 };

typedef struct node {
    uint64_t key;
    struct node *next;
    char name[48];
} node;

struct particle {
    double position[3], velocity[3];
    uint64_t neighbour;
    double mass;
} particles[COUNT];

uint64_t big_table[8 * COUNT], small_table[64];
static atomic_long counter;
static node *cursor;
static uint64_t *cells;
static volatile uint64_t sink;

/* It visits every index of a power of two before it repeats one. */
static uint64_t after(uint64_t index, uint64_t count)
{
    return (index * 1664525 + 1013904223) % count;
}

static __attribute__((noinline)) void chase(void)
{
    node *at = cursor;
    for (int i = 0; i < STEPS; i++)
        at = at->next; /* The chase. */
    cursor = at;
}

static __attribute__((noinline)) void structs(void)
{
    uint64_t index = sink % COUNT, sum = 0;
    for (int i = 0; i < STEPS; i++)
        sum += index = particles[index].neighbour;
    sink = sum;
}

static __attribute__((noinline)) void tables(void)
{
    static uint64_t index;
    uint64_t at = index, sum = 0;
    for (int i = 0; i < STEPS; i++) {
        at = big_table[at];
        sum += small_table[i % 64];
    }
    index = at;
    sink = sum;
}

static __attribute__((noinline)) void stores(void)
{
    static uint64_t index;
    uint64_t *out = cells, at = index;
    for (int i = 0; i < STEPS; i++)
        out[at = after(at, 8UL * COUNT)] = 1;
    index = at;
}

static __attribute__((noinline)) void atomics(void)
{
    for (int i = 0; i < STEPS; i++)
        counter++;
}

typedef struct {
    const char *name;
    void (*step)(void);
    double seconds;
} work;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *perform(void *argument)
{
    work *what = argument;
    SECT_PHASE(what->name);
    double start = now();
    while (now() - start < what->seconds)
        what->step();
    what->seconds = now() - start;
    return NULL;
}

static void prepare(void)
{
    node *nodes = malloc(COUNT * sizeof *nodes);
    cells = mmap(NULL, 64UL * COUNT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!nodes || cells == MAP_FAILED)
        exit(1);
    memset(cells, 1, 64UL * COUNT);
    for (uint64_t i = 0; i < COUNT; i++) {
        nodes[i].next = &nodes[after(i, COUNT)];
        particles[i].neighbour = after(i, COUNT);
    }
    for (uint64_t i = 0; i < 8UL * COUNT; i++)
        big_table[i] = after(i, 8UL * COUNT);
    cursor = nodes;
}

int main(int argc, char **argv)
{
    double each = (argc > 1 ? strtod(argv[1], NULL) : 200) / 1000;
    sect_pause();
    prepare();
    sect_resume();
    work all[] = {{"chase", chase, 1.5 * each},   {"structs", structs, each},
                  {"tables", tables, each},       {"stores", stores, each / 2},
                  {"atomics", atomics, each / 2}, {"atomics", atomics, each / 2}};
    for (int i = 0; i < 4; i++)
        perform(&all[i]);
    pthread_t rival;
    pthread_create(&rival, NULL, perform, &all[5]);
    perform(&all[4]);
    pthread_join(rival, NULL);
    sect_pause();
    all[4].seconds += all[5].seconds;
    for (int i = 0; i < 5; i++)
        printf("%s\"%s\": %.6f", i ? ", " : "{", all[i].name, all[i].seconds);
    puts("}");
}
