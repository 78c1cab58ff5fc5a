/* The tests find each allocation's line by its comment. */
#include <stdlib.h>
#include <sys/mman.h>

#include "shared.h"

struct node {
    struct node *next;
    long value;
};

struct message {
    long length;
    short words[];
};

struct table {
    long count;
    int *rows[4];
};

struct particle *kept;
struct table table;
void *hidden;

static KEPT void *allocate_or_exit(size_t size)
{
    void *block = malloc(size);
    if (!block)
        exit(1);
    return block;
}

static KEPT void use_list(void)
{
    static struct node *volatile head;
    REPEAT(21)
    {
        struct node *node = malloc(sizeof *node); /* list */
        WRITE(node->value);
        *(struct node *volatile *)&node->next = head;
        head = node;
    }
    for (struct node *first; (first = head);) {
        head = *(struct node *volatile *)&first->next;
        free(first);
    }
}

KEPT void fill_table(struct table *filled)
{
    REPEAT(4)
    filled->rows[i] = malloc(22 * sizeof(int)); /* rows */
}

static KEPT void use_rarer_allocators(void)
{
    struct particle *lined_up;
    if (posix_memalign((void **)&lined_up, 64, 1024)) /* aligned */
        exit(1);
    write_masses(lined_up, 26);

    struct particle *mapped =
        mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* mapped */
    munmap(mapped, 4096);
    write_masses(mapped + 200, 27);
}

void use_heap(void)
{
    struct particle *local = malloc(23 * sizeof *local); /* local */
    write_masses(local, 23);
    free(local);

    /* This has the address of the block that was just freed. */
    kept = malloc(23 * sizeof *kept); /* global */
    write_masses(kept, 5);

    struct cell *wrapped = allocate_or_exit(24 * sizeof *wrapped); /* wrapped */
    REPEAT(24)
    WRITE(wrapped[i].mass);

    struct message *message = malloc(sizeof *message + 32 * sizeof(short)); /* flexible */
    REPEAT(25)
    WRITE(message->words[i]);

    hidden = malloc(28 * sizeof(struct particle)); /* untyped */
    write_masses(hidden, 28);

    use_list();
    fill_table(&table);
    REPEAT(4)
    write_ints(table.rows[i], 22);
    use_rarer_allocators();
}
