/* Two layouts that waste a cache: one field of a large struct is summed, and a grid is read by
 * columns. docs/cache-misses.md finds both. Build with -DPADDING=1 to mend the second. */
#include <stdio.h>
#include <stdlib.h>

#ifndef PADDING
#define PADDING 0
#endif

enum { PARTICLES = 20000, SIDE = 256, STEPS = 10 };

struct particle {
    double position[3], velocity[3], mass;
    long id;
};

static double grid[SIDE][SIDE + PADDING];

static double total_mass(const struct particle *particles)
{
    double total = 0;
    for (int i = 0; i < PARTICLES; i++)
        total += particles[i].mass;
    return total;
}

static double heaviest_column(void)
{
    double heaviest = 0;
    for (int column = 0; column < SIDE; column++) {
        double weight = 0;
        for (int row = 0; row < SIDE; row++)
            weight += grid[row][column];
        heaviest = weight > heaviest ? weight : heaviest;
    }
    return heaviest;
}

int main(void)
{
    struct particle *particles = calloc(PARTICLES, sizeof *particles);
    if (!particles)
        return 1;
    for (int i = 0; i < PARTICLES; i++)
        particles[i].mass = 1 + i % 7;
    for (int step = 0; step < STEPS; step++) {
        particles[step].mass += heaviest_column();
        grid[step][step] += total_mass(particles);
    }
    printf("%g\n", heaviest_column());
    free(particles);
    return 0;
}
