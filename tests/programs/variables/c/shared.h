#pragma once

#include "touch.h"

struct particle {
    double x, mass;
    int id;
};

struct cell {
    char tag;
    double mass;
};

void write_ints(int *ints, int count);
void write_masses(struct particle *particles, int count);
void use_other_statics(void);
void use_heap(void);
void use_stack(void);
