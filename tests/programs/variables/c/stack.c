#include "shared.h"

static volatile int length = 18;

INLINED void inlined(void)
{
    int inner[12];
    write_ints(inner, 12);
    READ(inner[5]);
}

static KEPT void pass_on(struct particle *borrowed)
{
    write_masses(borrowed, 3);
    sink(borrowed);
}

static KEPT void share_a_slot(void)
{
    {
        int early[64];
        write_ints(early, 14);
    }
    {
        int late[64];
        write_ints(late, 15);
    }
}

static KEPT void realign(void)
{
    _Alignas(128) int aligned[32];
    write_ints(aligned, 16);
    READ(aligned[31]);
}

static KEPT void realign_and_grow(void)
{
    _Alignas(64) int fixed[20];
    int growing[length];
    write_ints(fixed, 17);
    write_ints(growing, 18);
}

static KEPT void use_red_zone(void)
{
    short in_leaf[10];
    REPEAT(length / 2)
    WRITE(in_leaf[i]);
}

static KEPT void recurse(int depth, int *outermost)
{
    int level[2];
    write_ints(level, 2);
    if (depth)
        recurse(depth - 1, outermost);
    else
        write_ints(outermost, 19);
    sink(level);
}

void use_stack(void)
{
    struct particle owned[3];
    int far[19];
    pass_on(owned);
    inlined();
    share_a_slot();
    realign();
    realign_and_grow();
    use_red_zone();
    recurse(20, far);
}
