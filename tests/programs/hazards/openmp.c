/* Works in an OpenMP team. Without -fopenmp, the one thread does it all. */
#include "hazard.h"

int main(void)
{
#ifdef _OPENMP
#pragma omp parallel for num_threads(THREADS)
#endif
    for (int i = 0; i < THREADS; i++)
        work(THREADS);
}
