#include "../spin.h"

static __attribute__((noinline)) void twin(long rounds)
{
    spin(rounds + 1);
}

void other(long rounds)
{
    twin(rounds);
}
