/* Heap blocks whose pointers say too little or the wrong thing, and accesses that cover several
 * fields. */
#include <stddef.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))
#define AT(type, block, offset) (*(volatile typeof(type) *)((char *)(block) + (offset)))
#define FORGET(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { COUNT = 100, BODIES = 4000 };

#define HEADER                                                                                     \
    struct object *next;                                                                           \
    char tag

struct object {
    HEADER;
};

struct table {
    HEADER;
    int length;
    long *slots, *parent, *meta, *spare;
};

enum { TABLE_BYTES = sizeof(struct table) };

struct word {
    HEADER;
    int hash;
    char letters[1];
};

static struct object *volatile newest;

KEPT struct object *new_object(size_t size)
{
    struct object *made = malloc(size);
    made->next = newest;
    newest = made;
    return made;
}

KEPT void use_table(volatile struct table *table)
{
    table->length = 1;
    table->meta = NULL;
}

KEPT void use_word(volatile struct word *word, int length)
{
    word->hash = length;
    for (int i = 0; i < length; i++)
        word->letters[i] = 'a';
}

/* The callers know what each object is. */
static KEPT void cast_headers(void)
{
    for (int i = 0; i < COUNT; i++) {
        struct table *table = (struct table *)new_object(sizeof *table);
        use_table(table);
        FORGET(table);
        struct word *word = (void *)new_object(offsetof(struct word, letters) + 30);
        use_word(word, 30);
        FORGET(word);
    }
}

/* Nothing says what these are. Each is three times as long as its header. */
static KEPT long hide_objects(void)
{
    long sum = 0;
    for (int i = 0; i < COUNT; i++) {
        struct object *hidden = calloc(1, TABLE_BYTES);
        FORGET(hidden);
        sum += AT(int, hidden, offsetof(struct table, length));
        sum += AT(long, hidden, offsetof(struct table, meta));
        newest = hidden;
    }
    return sum;
}

/* The headers are where an array's would be, but what lies between them is none. */
static KEPT long carve_objects(void)
{
    struct object *arena = calloc(COUNT, TABLE_BYTES);
    FORGET(arena);
    long sum = 0;
    for (volatile size_t i = 0; i < COUNT; i++) {
        sum += AT(char, arena, i * sizeof(struct table) + offsetof(struct object, tag));
        sum += AT(char, arena, i * sizeof(struct table) + offsetof(struct object, tag) + 2);
    }
    newest = arena;
    return sum;
}

struct range {
    long first, last;
};

/* The numbers after the header would fill 32 more of it. */
static KEPT void trail_header(void)
{
    struct range *header = malloc(sizeof *header + 64 * sizeof(long));
    AT(long, header, offsetof(struct range, last)) = 64;
    for (volatile size_t i = 0; i < 64; i++)
        AT(long, header + 1, i * sizeof(long)) = 0;
    FORGET(header);
    free(header);
}

static KEPT void walk_short_array(void)
{
    struct range *few = malloc(3 * sizeof *few);
    for (volatile size_t i = 0; i < 3; i++)
        AT(long, &few[i], offsetof(struct range, last)) = 0;
    FORGET(few);
    free(few);
}

_Alignas(64) struct body {
    int x, y;
    char tag;
    long rest[6];
} bodies[BODIES];

/* One load takes x and y, one store takes all before `rest`, and one load only x. */
static KEPT long cover_fields(void)
{
    typedef long __attribute__((vector_size(16))) pair;
    long sum = 0;
    for (int i = 0; i < BODIES; i++)
        sum += AT(long, &bodies[i], 0);
    for (int i = 0; i < BODIES; i++) {
        AT(pair, &bodies[i], 0) = (pair){0};
        sum += AT(int, &bodies[i], 0);
    }
    return sum;
}

int main(void)
{
    cast_headers();
    trail_header();
    walk_short_array();
    return hide_objects() + carve_objects() + cover_fields() != 0;
}
