/* A library that works in functions that only its symbol table names. */
#include "workload.h"

DISTINCT static void hidden_major(void)
{
    BURN(0.3);
}

DISTINCT static void hidden_minor(void)
{
    BURN(0.1);
}

DISTINCT void hidden_work(void)
{
    hidden_major();
    hidden_minor();
}
