/* Bad layouts, and with FIXED the same work after the change that cures each. The argument names a
 * case. They are made for a data cache of 32K with 8 ways and 64-byte lines. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE static __attribute__((noinline)) double
#define ROUNDS(count) for (int round = 0; round < (count); round++, FORGET(NULL))
#define FORGET(pointer) ({ __asm__ volatile("" : : "r"(pointer) : "memory"); })

enum { LINE = 64, PAGE = 4096, STREAMS = 10, LENGTH = 2048, SIDE = 256, ITEMS = 8000 };

/* Ten arrays that meet in one set. */
#define EACH_STREAM(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9)
#if FIXED
#define DECLARE(n) double stream##n[LENGTH], gap##n[LINE / sizeof(double)];
#define ADD(n) sum += streams.stream##n[i];
_Alignas(PAGE) volatile struct {
    EACH_STREAM(DECLARE)
} streams;
#else
#define DECLARE(n) _Alignas(PAGE) volatile double stream##n[LENGTH];
#define ADD(n) sum += stream##n[i];
EACH_STREAM(DECLARE)
#endif

CASE arrays(void)
{
    double sum = 0;
    ROUNDS(30)
        for (int i = 0; i < LENGTH; i++) {
            EACH_STREAM(ADD)
        }
    return sum;
}

/* The same, with blocks from one line. */
CASE blocks(void)
{
    volatile double *all[STREAMS], sum = 0;
    for (int n = 0; n < STREAMS; n++) {
        double *block = aligned_alloc(PAGE, LENGTH * sizeof *block + PAGE);
        all[n] = memset(block + FIXED * n * LINE / sizeof *block, 0, LENGTH * sizeof *block);
    }
    ROUNDS(30)
        for (int i = 0; i < LENGTH; i++)
            for (int n = 0; n < STREAMS; n++)
                sum += all[n][i];
    return sum;
}

static inline double add_columns(const volatile double *cells, int row_length)
{
    double sum = 0;
    ROUNDS(10)
        for (int column = 0; column < SIDE; column++)
            for (int row = 0; row < SIDE; row++)
                sum += cells[row * row_length + column];
    return sum;
}

CASE rows(void)
{
    _Alignas(LINE) double grid[SIDE][SIDE + FIXED * 8];
    FORGET(memset(grid, 0, sizeof grid));
    return add_columns((double *)grid, SIDE + FIXED * 8);
}

/* Only the accesses tell how long a row is. */
CASE flat(void)
{
    size_t size = sizeof(double[SIDE][SIDE + FIXED * 8]);
    double *cells = aligned_alloc(LINE, size);
    FORGET(memset(cells, 0, size));
    double sum = add_columns(cells, SIDE + FIXED * 8);
    free(cells);
    return sum;
}

/* Two fields of eight are hot, and memset writes across all of them. */
struct particle {
#if FIXED
    double charge, mass;
#else
    double x, y, charge, z, speed, spin, mass, age;
#endif
};

struct particle *particles;
double cold_parts[ITEMS][6];

CASE hot_and_cold(void)
{
    particles = aligned_alloc(LINE, ITEMS * sizeof *particles);
    double sum = 0;
    ROUNDS(4) {
        for (int i = 0; i < ITEMS; i += 8) {
            FORGET(memset(&particles[i], round, 8 * sizeof *particles));
            if (FIXED)
                FORGET(memset(cold_parts[i], round, 8 * sizeof *cold_parts));
        }
        for (int pass = 0; pass < 10; pass++, FORGET(NULL))
            for (int i = 0; i < ITEMS; i++)
                sum += particles[i].charge * particles[i].mass;
    }
    return sum;
}

/* A list with a block for each node. */
#define LIST_CASE(name, type)                                                                      \
    CASE name(void)                                                                                \
    {                                                                                              \
        struct type *first = NULL;                                                                 \
        for (int i = 0; i < ITEMS; i++) {                                                          \
            struct type *item = malloc(sizeof *item);                                              \
            item->key = i % 100;                                                                   \
            item->next = first;                                                                    \
            first = item;                                                                          \
        }                                                                                          \
        double sum = 0;                                                                            \
        ROUNDS(60)                                                                                 \
            for (const struct type *item = first; item; item = item->next)                         \
                sum += item->key;                                                                  \
        return sum;                                                                                \
    }

struct node {
#if FIXED
    long key;
    struct node *next;
    long payload[15], more_payload[14];
#else
    long key, payload[15];
    struct node *next;
    long more_payload[14];
#endif
};

/* Without its holes, it fits a smaller block. */
struct link {
#if FIXED
    struct link *next;
    char key, colour, mark;
    long weight;
#else
    char key;
    struct link *next;
    char colour;
    long weight;
    char mark;
#endif
};

LIST_CASE(far_fields, node)
LIST_CASE(holes, link)

/* Each pair of coordinates is one access, as a compiler would make it. */
typedef volatile long __attribute__((may_alias)) pair;

struct unit {
#if FIXED
    int x, y, dx, dy;
    char is_moving, name[63], notes[64];
    long totals[14];
#else
    int x, y;
    long totals[14];
    int dx, dy;
    char name[63], notes[64], is_moving;
#endif
};

CASE pairs(void)
{
    static struct unit *volatile all[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        struct unit *unit = malloc(sizeof *unit);
        unit->is_moving = 1;
        *(pair *)&unit->x = *(pair *)&unit->dx = 0;
        all[i] = unit;
    }
    ROUNDS(20)
        for (int i = 0; i < ITEMS; i++)
            if (all[i]->is_moving)
                *(pair *)&all[i]->x += *(pair *)&all[i]->dx;
    return 0;
}

/* Nothing can be done for it. */
_Alignas(LINE) volatile double samples[16 * ITEMS];

CASE dense(void)
{
    double sum = 0;
    ROUNDS(4)
        for (int i = 0; i < 16 * ITEMS; i++)
            sum += samples[i];
    return sum;
}

CASE two_faults(void)
{
    return rows() + arrays();
}

CASE many_faults(void)
{
    return two_faults() + holes() + hot_and_cold();
}

int main(int argc, char **argv)
{
#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        double (*run)(void);
    } cases[] = {ROW(arrays),       ROW(blocks),     ROW(rows),       ROW(flat),
                 ROW(hot_and_cold), ROW(far_fields), ROW(holes),      ROW(dense),
                 ROW(two_faults),   ROW(pairs),      ROW(many_faults)};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(argv[1], cases[i].name))
            return printf("%g\n", cases[i].run()) < 0;
    return 2;
}
