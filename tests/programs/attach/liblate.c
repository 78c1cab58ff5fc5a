/* A library for service.c to load once it is being recorded. */
#include "workload.h"

DISTINCT void in_library(double seconds)
{
    BURN(seconds);
}
