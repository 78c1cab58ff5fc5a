// Two functions, each with one parallel region.
void scale(double *values, int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        values[i] *= 3;
}

void shift(double *values, int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        values[i] += 5;
}
