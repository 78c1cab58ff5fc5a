/* matrix_product TIMES: multiplies two matrices in the plainest way, so many times. */
#include "workload.h"

enum { SIZE = 300 };

static double left[SIZE][SIZE], right[SIZE][SIZE], product[SIZE][SIZE];

DISTINCT static void multiply(void)
{
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            for (int k = 0; k < SIZE; k++)
                product[i][j] += left[i][k] * right[k][j];
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            left[i][j] = right[j][i] = i + 2 * j;
    for (long times = strtol(argv[1], NULL, 10); times > 0; times--)
        multiply();
    printf("%g\n", product[SIZE / 2][SIZE / 3]);
    return 0;
}
