#include "synth/metrics.h"

#include <math.h>
#include <strings.h>

#include "synth/runtime/load.h"

const metric metrics[METRIC_COUNT] = {
    [METRIC_CPU] = {"cpu", "cores in use, user and system", NULL, MAX_THREADS, 0.01, 1},
    [METRIC_SYSTEM] = {"system", "cores in the kernel", NULL, MAX_THREADS, 0.01, 0.2},
    [METRIC_FAULTS] = {"faults", "page faults a second", NULL, 1e10, 50, 1},
    [METRIC_RSS] = {"rss", "resident bytes", NULL, 0x1p46, 0x1p19, 1},
    [METRIC_READ_BYTES] = {"read_bytes", "bytes read a second", NULL, 1e13, 0x1p14, 1},
    [METRIC_WRITE_BYTES] = {"write_bytes", "bytes written a second", NULL, 1e13, 0x1p14, 1},
    [METRIC_SWITCHES] = {"switches", "context switches a second", NULL, 1e10, 200, 1},
    [METRIC_READ_CALLS] = {"read_calls", "calls that read, a second", NULL, 1e10, 100, 0.01},
    [METRIC_WRITE_CALLS] = {"write_calls", "calls that write, a second", NULL, 1e10, 100, 0.01},
    [METRIC_DISK_WRITE_BYTES] = {"disk_write_bytes", "bytes written for a disk, a second", NULL,
                                 1e13, 0x1p14, 0.01},
    [METRIC_FILE_WAIT] = {"file_wait", "threads that wait for a file", NULL, MAX_THREADS, 0.01,
                          0.01},
    [METRIC_IPC] = {"ipc", "instructions a cycle", "cycles", 100, 0.01, 1},
    [METRIC_READS] = {"reads_pki", "reads", NULL, 1e5, 0.05, 1},
    [METRIC_WRITES] = {"writes_pki", "writes", NULL, 1e5, 0.05, 1},
    [METRIC_D1] = {"d1_mpki", "misses of the data cache", "l1d-misses", 1e5, 0.05, 1},
    [METRIC_I1] = {"i1_mpki", "misses of the instruction cache", "l1i-misses", 1e5, 0.05, 1},
    [METRIC_LL] = {"ll_mpki", "misses of the last level", "ll-misses", 1e5, 0.05, 1},
    [METRIC_BRANCH] = {"branch_mpki", "branches predicted wrongly", "branch-misses", 1e5, 0.05,
                       0.05},
    [METRIC_L2D] = {"l2d_mpki", "data that misses level 2", "l2-misses", 1e5, 0.05, 0.5},
    [METRIC_L2I] = {"l2i_mpki", "fetches that miss level 2", "l2i-misses", 1e5, 0.05, 0.5},
    [METRIC_D1_WRITE] = {"d1_write_mpki", "writes that miss the data cache", NULL, 1e5, 0.05, 0.01},
    [METRIC_LL_WRITE] = {"ll_write_mpki", "writes that miss the last level", NULL, 1e5, 0.05, 0.01},
    [METRIC_LL_FETCH] = {"ll_fetch_mpki", "fetches that miss the last level", NULL, 1e5, 0.05,
                         0.01},
    [METRIC_LL_ACCESSES] = {"ll_accesses_pki", "accesses to the last level", "ll-accesses", 1e5,
                            0.05, 0.01},
};

metric_values metrics_absent(void)
{
    metric_values values;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        values.of[id] = NAN;
    return values;
}

metric_set metrics_present(const metric_values *values)
{
    metric_set set = 0;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        set |= (metric_set)!isnan(values->of[id]) << id;
    return set;
}

metric_set metrics_with_events(void)
{
    metric_set set = 0;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        set |= (metric_set)(metrics[id].event != NULL) << id;
    return set;
}

double metric_mean_error(double errors, double originals)
{
    return errors == 0 ? 0 : originals > 0 ? errors / originals : NAN;
}

metric_id metric_find(const char *name)
{
    metric_id id = 0;
    while (id < METRIC_COUNT && strcasecmp(name, metrics[id].name) != 0)
        id++;
    return id;
}
