/* Stands for one rank of a job, with no MPI library: pretend_rank WORK_MS WAIT_MS. It works, and
 * then waits busily in functions that are named as an MPI library's are. */
#include <sect.h>

#include "workload.h"

DISTINCT static void work(double seconds)
{
    SECT_PHASE("work");
    BURN(seconds);
}

DISTINCT static void PMPI_Wait(double seconds)
{
    BURN(seconds);
}

DISTINCT static void pmpi_allreduce_(double seconds)
{
    PMPI_Wait(seconds);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    work(strtod(argv[1], NULL) / 1000);
    pmpi_allreduce_(strtod(argv[2], NULL) / 1000);
}
