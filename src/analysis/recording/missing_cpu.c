#include "analysis/recording/missing_cpu.h"

#include "base/units.h"

/* The most CPU time that a process may well use after its last reading. */
static double unread_ns(const recording_process *process)
{
    enum { PROCESS_NS = 2 * NS_PER_MS, THREAD_NS = 200 * NS_PER_US, BYTES_FREED_PER_NS = 4 };
    double thread_ns = process->ended == ENDED_UNKNOWN ? (double)process->interval_ns : THREAD_NS;
    return PROCESS_NS + process->thread_count * thread_ns +
           (double)process->peak_rss_bytes / BYTES_FREED_PER_NS;
}

/* A process and its descendants. The kernel tells it what they used, whether or not they are here.
 */
typedef struct {
    const recording_process *root;
    double missing_ns, doubt_ns;
} family;

static void add_to_family(family *tree, const recording_process *process, double own_ns)
{
    const recording_process *root = tree->root = tree->root ?: process;
    if (process->pid == root->pid && process->pid_namespace == root->pid_namespace &&
        process->host == root->host) {
        tree->missing_ns += (double)process->children_cpu_ns;
    } else {
        tree->missing_ns -= own_ns;
        tree->doubt_ns += unread_ns(process);
    }
}

missing_cpu missing_cpu_of(const recording *run)
{
    family *families = memory_allocate(run->ranks.count + 1, sizeof *families);
    missing_cpu missing = {0};
    array_each(process, &run->processes) {
        double own = process->continued ? 0 : (double)process->cpu_ns;
        missing.recorded_ns += own;
        bool is_apart = run->is_job && process->rank >= 0;
        add_to_family(&families[is_apart ? process->rank_index + 1 : 0], process, own);
    }
    for (size_t i = 0; i <= run->ranks.count; i++) {
        missing.ns += families[i].missing_ns;
        missing.doubt_ns += families[i].doubt_ns;
    }
    free(families);
    return missing;
}
