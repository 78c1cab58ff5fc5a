#include "shared.h"

static long counter;

KEPT void write_ints(int *ints, int count)
{
    REPEAT(count)
    WRITE(ints[i]);
}

KEPT void write_masses(struct particle *particles, int count)
{
    REPEAT(count)
    WRITE(particles[i].mass);
}

void use_other_statics(void)
{
    REPEAT(8)
    WRITE(counter);
}
