/* An MPI program whose imbalance is planted. Every rank spends 120 ms of CPU time in shared_work();
 * rank R spends 150 R ms in uneven_work(), in the phase "solve"; and rank 1 alone 180 ms in
 * lone_work(). Then all meet in MPI_Allreduce. A thread outlives main, as those of OpenMP do. */
#include <mpi.h>
#include <pthread.h>
#include <sect.h>
#include <unistd.h>

#include "workload.h"

DISTINCT static void shared_work(void)
{
    BURN(0.12);
}

DISTINCT static void uneven_work(int rank)
{
    BURN(0.15 * rank);
}

DISTINCT static void lone_work(void)
{
    BURN(0.18);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    int rank, sum;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    shared_work();
    if (rank) {
        SECT_PHASE("solve");
        uneven_work(rank);
    }
    if (rank == 1)
        lone_work();
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d\n", sum);
    return MPI_Finalize();
}
