#include "analysis/memory/measure.h"

const measure_info measures[MEASURE_COUNT] = {
    [MEASURE_INSTRUCTIONS] = {"instructions", "Instructions", .is_of_code = true},
    [MEASURE_ACCESSES] = {"accesses", "Accesses", .is_simulated = false},
    [MEASURE_READS] = {"reads", "Reads", .is_simulated = false},
    [MEASURE_WRITES] = {"writes", "Writes", .is_simulated = false},
    [MEASURE_D1_MISSES] = {"d1_misses", "D1 misses", .is_simulated = true},
    [MEASURE_LL_MISSES] = {"ll_misses", "LL misses", .is_simulated = true},
    [MEASURE_I1_MISSES] = {"i1_misses", "I1 misses", .is_simulated = true, .is_of_code = true},
    [MEASURE_BRANCH_MISSES] = {"branch_misses", "Branch misses", .is_simulated = true,
                               .is_of_code = true},
};

const char *measure_basis(measure which)
{
    return measures[which].is_simulated ? "simulated" : "counted";
}

uint64_t measure_of(const memory_counts *counts, measure which)
{
    const uint64_t values[MEASURE_COUNT] = {
        [MEASURE_INSTRUCTIONS] = counts->instructions,
        [MEASURE_ACCESSES] = memory_counts_accesses(counts),
        [MEASURE_READS] = memory_counts_reads(counts),
        [MEASURE_WRITES] = counts->accesses[TRACE_WRITE],
        [MEASURE_D1_MISSES] = memory_counts_d1_misses(counts),
        [MEASURE_LL_MISSES] = memory_counts_ll_misses(counts),
        [MEASURE_I1_MISSES] = counts->first_misses[MISS_FETCH],
        [MEASURE_BRANCH_MISSES] = counts->first_misses[MISS_BRANCH],
    };
    return values[which];
}
