/* installed_user ROUNDS: writes each of a table's 4,096 elements so many times, in one phase. */
#include <sect.h>
#include <stdlib.h>

volatile int table[4096];

static __attribute__((noinline)) void fill(int value)
{
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        table[i] = value;
}

int main(int argc, char **argv)
{
    SECT_PHASE("filling");
    for (int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0; rounds > 0; rounds--)
        fill(rounds);
    return 0;
}
