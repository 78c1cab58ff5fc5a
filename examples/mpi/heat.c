/* Spreads heat along a rod that the ranks of an MPI job share. The middle of the rod also reacts,
 * which costs more, so one rank keeps the others waiting.
 *
 *     mpicc -O2 -g -Iinclude examples/mpi/heat.c -lm -o heat
 *     mpirun -n 4 sect record -o heat.sect -- ./heat
 */
#include <math.h>
#include <mpi.h>
#include <sect.h>
#include <stdio.h>

enum { CELLS = 400 * 1000, STEPS = 100, SWEEPS = 8 };

/* Each end holds a copy of the neighbour's last cell. */
static double rod[CELLS + 2];

__attribute__((noinline)) static void exchange(int rank, int ranks)
{
    SECT_PHASE("exchange");
    int left = rank ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[CELLS + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&rod[CELLS], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void diffuse(void)
{
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double before = rod[0];
        for (int i = 1; i <= CELLS; i++) {
            double here = rod[i];
            rod[i] += 0.25 * (before - 2 * here + rod[i + 1]);
            before = here;
        }
    }
}

/* The whole rod reacts from 0.45 to 0.7 of its length. */
__attribute__((noinline)) static void react(int rank, int ranks)
{
    int first = (int)(fmax(0.45 * ranks - rank, 0) * CELLS) + 1;
    int last = (int)(fmin(0.7 * ranks - rank, 1) * CELLS);
    for (int i = first; i <= last; i++) {
        double fuel = 1;
        for (int turn = 0; turn < SWEEPS; turn++)
            fuel /= 1 + rod[i] * fuel;
        rod[i] += 1e-3 * fuel;
    }
}

__attribute__((noinline)) static double total_heat(void)
{
    SECT_PHASE("reduce");
    double own = 0, all = 0;
    for (int i = 1; i <= CELLS; i++)
        own += rod[i];
    MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return all;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i <= CELLS + 1; i++)
        rod[i] = 1;

    double heat = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange(rank, ranks);
        sect_phase_begin("compute");
        diffuse();
        react(rank, ranks);
        sect_phase_end();
        heat = total_heat();
    }
    if (rank == 0)
        printf("heat: %.6g\n", heat);
    return MPI_Finalize();
}
