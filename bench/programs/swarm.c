/* swarm STEPS: work on an array of structs, a list and a grid, for each of which sect-mem what-if
 * has advice. */
#include "workload.h"

enum { BIRDS = 20000, NESTS = 10000, SIDE = 256 };

struct bird {
    float x, y;
    char name[48];
    float dx, dy;
    double history[10];
    int is_flying;
};

struct nest {
    char eggs;
    struct nest *next;
    char is_warm;
    long built[9];
    short twigs;
};

static double wind[SIDE][SIDE];

DISTINCT static void fly(struct bird *birds)
{
    for (struct bird *bird = birds; bird < birds + BIRDS; bird++)
        if (bird->is_flying) {
            bird->x += bird->dx;
            bird->y += bird->dy;
        }
}

DISTINCT static long tend(struct nest *nest)
{
    long eggs = 0;
    for (; nest; nest = nest->next) {
        eggs += nest->eggs;
        nest->twigs++;
    }
    return eggs;
}

DISTINCT static void blow(void)
{
    for (int column = 0; column < SIDE; column++)
        for (int row = 1; row < SIDE; row++)
            wind[row][column] = (wind[row][column] + wind[row - 1][column] + 1) / 2;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    struct bird *birds = malloc(BIRDS * sizeof *birds);
    CHECK(birds);
    for (int i = 0; i < BIRDS; i++)
        birds[i] = (struct bird){.dx = 1, .dy = 2, .is_flying = i % 8};
    static struct nest *first;
    for (int i = 0; i < NESTS; i++) {
        struct nest *nest = malloc(sizeof *nest);
        CHECK(nest);
        *nest = (struct nest){.eggs = 3, .next = first};
        first = nest;
    }
    long eggs = 0;
    for (long steps = strtol(argv[1], NULL, 10); steps > 0; steps--) {
        fly(birds);
        eggs += tend(first);
        blow();
    }
    printf("%g %ld %g\n", birds[1].x, eggs, wind[9][9]);
    free(birds);
    return 0;
}
